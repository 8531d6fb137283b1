"""Preferences among arms: who beats whom, and how often."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.frozen import Frozen
from counterplay.core.problems import MAX_ARMS
from counterplay.storage.paths import FilePath


def preference_matrix(value: ArrayLike, name: str = "preferences") -> Floats:
    """Validate a matrix P, where P[a, b] is the probability that arm a beats arm b."""
    matrix = checks.array(name, value, (None, None), low=0, high=1)
    if matrix.shape[0] != matrix.shape[1] or not 2 <= len(matrix) <= MAX_ARMS:
        raise ValueError(
            f"{name} must be a square matrix of 2 to {MAX_ARMS:,} arms, got shape {matrix.shape}"
        )
    sums = matrix + matrix.T
    if (wrong := np.argwhere(abs(sums - 1) > checks.SUM_TOLERANCE)).size:
        a, b = wrong[0]
        raise ValueError(
            f"{name} must have P + Pᵀ = 1, but P[{a}, {b}] + P[{b}, {a}] = {sums[a, b]:.9g}"
        )
    return matrix / sums


def bradley_terry(utilities: ArrayLike) -> Floats:
    """The matrix P[a, b] = 1 / (1 + exp(u[b] − u[a])) of Bradley and Terry (1952)."""
    values = checks.array("utilities", utilities, (None,))
    arms = len(values)
    checks.at_most("the bytes of the matrix of utilities", 8 * arms**2, checks.MAX_BYTES, arms=arms)
    leads = values[:, None] - values[None, :]
    return expit(leads, out=leads)


class Preferences(Frozen):
    """Named arms, their preference matrix and the evidence for it.

    Attributes:
        names: One name an arm.
        matrix: `[a, b]`, the probability that a beats b.
        counts: `[a, b]`, how often a and b were compared, ties included: symmetric, with a zero
            diagonal, so that `matrix * counts` holds the wins. All zero for a bare matrix.
    """

    names: tuple[str, ...]
    matrix: Floats
    counts: Floats

    def __init__(
        self, matrix: ArrayLike, names: Sequence[str] | None = None, counts: ArrayLike | None = None
    ) -> None:
        matrix = preference_matrix(matrix)
        names = tuple(map(str, range(len(matrix)) if names is None else names))
        if len(names) != len(matrix):
            raise ValueError(f"names must have one entry an arm, {len(matrix)}, got {len(names)}")
        counts = np.zeros_like(matrix) if counts is None else counts
        counts = checks.array("counts", counts, matrix.shape, low=0)
        self._set(matrix=matrix, names=names, counts=counts)

    def among(self, arms: Sequence[int]) -> "Preferences":
        """Those between some of the arms."""
        square = np.ix_(arms, arms)
        names = [self.names[arm] for arm in arms]
        return Preferences(self.matrix[square], names, self.counts[square])

    def __repr__(self) -> str:
        return f"Preferences(names={checks.shown(self.names)})"


# Preferences as a user gives them: a matrix or a stack of them, a file, or what was read from any.
PreferencesLike: TypeAlias = ArrayLike | FilePath | Preferences | Sequence[Preferences]
