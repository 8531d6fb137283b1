"""Voters' rankings, which may have ties and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.dueling.comparisons import Tally

_BLOCK = 1000  # ballots


class Ballot(NamedTuple):
    """How many voters gave this ranking, the arms that it ranks, and the place of each."""

    voters: int
    arms: Integers
    places: Integers


@dataclass(frozen=True, eq=False)
class Ballots:
    """Each voter compares every two arms that the ballot ranks.

    Attributes:
        unranked_last: Whether the arms that a ballot omits tie below the others.
    """

    names: Sequence[str]
    ballots: list[Ballot]
    unranked_last: bool = False

    @property
    def voters(self) -> int:
        """How many there are."""
        return sum(ballot.voters for ballot in self.ballots)

    def among(self, arms: Sequence[int]) -> "Ballots":
        """The rankings of some of the arms."""
        numbers = np.full(len(self.names), -1)
        numbers[arms] = range(len(arms))
        ballots = [
            Ballot(voters, numbers[own][kept], places[kept])
            for voters, own, places in self.ballots
            for kept in [numbers[own] >= 0]
        ]
        return Ballots([self.names[arm] for arm in arms], ballots, self.unranked_last)

    def tally(self) -> Tally:
        """How many voters put each arm above each other."""
        above, both = np.zeros((2, len(self.names), len(self.names)))
        for voters, arms, places in self.ballots:
            above[arms[:, None], arms] += voters * (places[:, None] < places)
            both[arms[:, None], arms] += voters
        ties = both - above - above.T
        if self.unranked_last:
            alone = both.diagonal()[:, None] - both  # the voters who ranked a but not b
            above += alone
            ties += self.voters - both - alone - alone.T
        np.fill_diagonal(ties, 0)
        return Tally(self.names, above + ties / 2, ties)

    def spread(self, chances: Floats) -> Floats:
        """`[a, b]`: Σ g gᵀ over the voters, where g is the wins less what `chances` expect."""
        totals, size = chances.sum(axis=1), len(chances)
        spread = np.zeros((size, size))
        for start in range(0, len(self.ballots), _BLOCK):
            block = self.ballots[start : start + _BLOCK]
            surprises = np.zeros((len(block), size))
            for surprise, (_, arms, places) in zip(surprises, block, strict=True):
                wins = (1 + np.sign(places - places[:, None])).sum(axis=1) / 2
                if self.unranked_last:
                    surprise[:] = (size - len(arms)) / 2 - totals
                    surprise[arms] = wins + size - len(arms) - totals[arms]
                else:
                    surprise[arms] = wins - chances[arms[:, None], arms].sum(axis=1)
            spread += (surprises.T * [ballot.voters for ballot in block]) @ surprises
        return spread
