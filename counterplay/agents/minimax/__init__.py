"""Agents that plan or train for a prior, or against the worst one."""
