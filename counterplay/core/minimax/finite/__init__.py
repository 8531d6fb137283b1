"""Finite sets of MDPs, solved exactly."""
