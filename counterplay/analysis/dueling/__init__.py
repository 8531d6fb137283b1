"""What a file of preferences says."""
