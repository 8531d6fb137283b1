"""Designers, who choose where the expert demonstrates, and estimate the reward."""
