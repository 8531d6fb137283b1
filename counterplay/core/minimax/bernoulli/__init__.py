"""Discounted Bernoulli bandits under Beta priors."""
