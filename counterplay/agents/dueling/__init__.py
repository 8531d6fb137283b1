"""Agents for dueling bandits."""
