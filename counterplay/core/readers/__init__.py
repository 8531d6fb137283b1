"""Read preferences from the files people have: rankings, matrices and logs of comparisons."""

from counterplay.core.readers.formats import UNRANKED, UNSEEN, read_phases, read_preferences

__all__ = ["UNRANKED", "UNSEEN", "read_phases", "read_preferences"]
