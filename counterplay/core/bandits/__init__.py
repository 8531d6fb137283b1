"""Bandits with scalar feedback, and normal-form games: the lecture."""
