"""From a tally of wins to preferences, including the pairs that never met."""

from collections.abc import Sequence

import numpy as np

from counterplay.core.checks import Floats, shown
from counterplay.core.dueling.preferences import Preferences, bradley_terry
from counterplay.core.dueling.utilities import fit_utilities


def from_wins(names: Sequence[str], wins: Floats, unseen: str) -> Preferences:
    """Win rates, where `wins[a, b]` is how often a beat b and a tie is half a win for each."""
    counts = wins + wins.T
    if not counts.any():
        raise ValueError("there are no comparisons between two different arms")
    missing = np.argwhere(np.triu(counts == 0, 1))
    matrix = np.full_like(wins, 0.5)
    if len(missing) and unseen == "error":
        a, b = missing[0]
        raise ValueError(
            f"{len(missing):,} of {len(names) * (len(names) - 1) // 2:,} pairs were never "
            f"compared, such as {shown(names[a])} and {shown(names[b])}; "
            "set unseen to 'tie' or 'bradley-terry' to fill them"
        )
    if len(missing) and unseen == "bradley-terry":
        matrix = bradley_terry(fit_utilities(wins))
    np.divide(wins, counts, out=matrix, where=counts > 0)
    return Preferences(matrix, names, counts)
