"""Designing environments for an expert, and acting in one of them."""
