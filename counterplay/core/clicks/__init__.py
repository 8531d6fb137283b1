"""Strategic click-bandits: Paper V of the thesis."""
