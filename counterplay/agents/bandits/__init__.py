"""Agents for bandits with scalar feedback."""
