"""Minimax-Bayes reinforcement learning: Paper IV of the thesis."""
