"""From a tally of wins to preferences, including the pairs that never met."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from counterplay.core.checks import Floats, shown
from counterplay.core.dueling.preferences import Preferences, bradley_terry

MAX_NEWTON_STEPS = 200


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


def fit_utilities(wins: Floats) -> Floats:
    """The most likely Bradley-Terry utilities, by Newton's method.

    Each arm is also given one tie with an imaginary arm of utility 0. That makes the maximum
    finite and unique even if an arm never lost or some arms never met the rest.
    """
    counts = wins + wins.T

    def gradient(utilities: Floats) -> Floats:
        chances = bradley_terry(utilities)
        return (wins * chances.T - wins.T * chances).sum(axis=1) + 0.5 - expit(utilities)

    utilities = np.zeros(len(wins))
    for _ in range(MAX_NEWTON_STEPS):
        chances = bradley_terry(utilities)
        weights = counts * chances * chances.T
        # The floor keeps the system solvable where lopsided records flatten the likelihood.
        anchor = np.maximum(expit(utilities) * expit(-utilities), 1e-6)
        curvature = np.diag(weights.sum(axis=1) + anchor) - weights
        step = np.linalg.solve(curvature, gradient(utilities))
        if abs(step).max() < 1e-6:
            # Rounded, so that arms with the same record tie exactly.
            return np.round(utilities + step, 10)
        # A short step is safe. A long one is halved until it stops short of the peak.
        while abs(step).max() > 0.25 and gradient(utilities + step) @ step < 0:
            step /= 2
        utilities += step
    raise ValueError("the Bradley-Terry fit did not converge; set unseen to 'tie'")
