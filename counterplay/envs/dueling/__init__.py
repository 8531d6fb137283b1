"""Dueling bandits."""
