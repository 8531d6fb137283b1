"""Many runs: naming agents, scheduling, the result store, statistics and the report."""
