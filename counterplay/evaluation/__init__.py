"""Many runs, of any family: scheduling, the store, statistics and the report."""
