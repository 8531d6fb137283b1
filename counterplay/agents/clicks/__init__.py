"""Mechanisms: the platform's agents in the strategic click-bandit."""
