"""Duels that have taken place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Floats

_BLOCK = 1 << 16  # rows that are tallied at a time, so that a long log is never copied


@dataclass(frozen=True, eq=False)
class Tally:
    """All that matters of duels whose order does not.

    Attributes:
        wins: `[a, b]`, how often a beat b. A tie is half a win for each.
        ties: `[a, b]`, how often they tied.
    """

    names: Sequence[str]
    wins: Floats
    ties: Floats

    def among(self, arms: Sequence[int] | NDArray[np.integer]) -> "Tally":
        """The duels between some of the arms."""
        square = np.ix_(*[np.asarray(arms)] * 2)
        return Tally([self.names[arm] for arm in arms], self.wins[square], self.ties[square])


@dataclass(frozen=True, eq=False)
class Comparisons:
    """A log. Each array has an entry a row.

    Attributes:
        left, right: Two different arms, by their places in `names`.
        outcomes: 1 if the left arm won, −1 if it lost, and 0 for a tie.
        counts: How many duels a row stands for, unless each stands for one.
        times: Numbers that sort as the times do, if those were read.
        dated: Whether they are dates, as seconds since 1970 in UTC.
    """

    names: Sequence[str]
    left: NDArray[np.signedinteger]
    right: NDArray[np.signedinteger]
    outcomes: NDArray[np.int8]
    counts: Floats | None = None
    times: Floats | None = None
    dated: bool = False

    def __len__(self) -> int:
        return len(self.left)

    def take(self, rows: np.ndarray | slice) -> "Comparisons":
        """Some rows, with all the arms."""
        counts, times = (own if own is None else own[rows] for own in (self.counts, self.times))
        duels = self.left[rows], self.right[rows], self.outcomes[rows]
        return Comparisons(self.names, *duels, counts, times, self.dated)

    def without_idle_arms(self) -> "Comparisons":
        """With only the arms that some row names."""
        arms = np.union1d(self.left, self.right)
        left, right = (
            np.searchsorted(arms, side).astype(np.int32) for side in (self.left, self.right)
        )
        return replace(self, names=[self.names[arm] for arm in arms], left=left, right=right)

    def weights(self) -> Floats:
        """`counts`, or ones."""
        return np.ones(len(self)) if self.counts is None else self.counts

    def tally(self) -> Tally:
        """Add up the rows."""
        arms = len(self.names)
        totals = np.zeros(3 * arms * arms)
        for start in range(0, len(self), _BLOCK):
            part = self.take(slice(start, start + _BLOCK))
            cells = ((part.outcomes + 1).astype(np.intp) * arms + part.left) * arms + part.right
            np.add.at(totals, cells, part.weights())
        lost, tied, won = totals.reshape(3, arms, arms)
        ties = tied + tied.T
        return Tally(self.names, won + lost.T + ties / 2, ties)
