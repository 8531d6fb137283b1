"""The click market, in which vendors face a committed mechanism."""
