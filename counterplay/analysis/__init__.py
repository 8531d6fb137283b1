"""One family's questions: audits, worst cases, and what a file of preferences says."""
