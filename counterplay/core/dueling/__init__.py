"""Preferences among arms, fixed or changing: Paper III of the thesis."""
