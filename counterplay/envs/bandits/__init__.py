"""Stochastic, adversarial and linear bandits, and repeated matrix games."""
