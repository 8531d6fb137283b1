"""Environments that have agents inside them."""
