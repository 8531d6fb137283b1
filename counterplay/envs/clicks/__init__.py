"""The strategic click-bandit, from the platform's side. The market is in `markets.clicks`."""
