"""Speed, memory and learning, measured beside their baselines in one run: `make benchmarks`."""
