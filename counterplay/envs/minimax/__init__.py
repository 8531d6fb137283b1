"""Bayesian families: each reset draws one member of a known prior."""
