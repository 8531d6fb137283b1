"""Speed and learning targets, measured beside their baselines in one run: `make benchmarks`."""
