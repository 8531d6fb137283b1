"""The wins so far, and the arm that they favour.

An arm's record is how many arms it leads, and then its smallest lead in standard deviations.
"""

import math
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, below, restore, saved


class Scoreboard(NamedTuple):
    """A tally of wins that finds its `leader` without reading every pair.

    Attributes:
        wins: `[a, b]`, how often a beat b. Change it only through `add` and `clear`.
        records: `[arm, 2]`: by how many its leads outnumber its deficits, and its smallest lead,
            or NaN until that is next needed. If it is empty, records are worked out from the wins.
    """

    wins: Floats
    records: Floats

    @classmethod
    def empty(cls, arms: int) -> "Scoreboard":
        """Before the first duel."""
        return cls(np.zeros((arms, arms)), np.zeros((arms, 2)))

    @lean_kernel
    def add(self, winner: int, loser: int, change: float) -> None:
        """Count `change` more wins, or if it is negative forget some."""
        lead = self.wins[winner, loser] - self.wins[loser, winner]
        self.wins[winner, loser] += change
        if len(self.records) and winner != loser:
            rise = _sign(lead + change) - _sign(lead)
            self.records[winner, 0] += rise
            self.records[loser, 0] -= rise
            self.records[winner, 1] = self.records[loser, 1] = math.nan

    @lean_kernel
    def clear(self) -> None:
        """Forget every duel."""
        for arm in range(len(self.wins)):
            for other in range(len(self.wins)):
                self.wins[arm, other] = 0
        for arm in range(len(self.records)):
            self.records[arm, 0] = self.records[arm, 1] = 0

    @lean_kernel
    def leader(self, rng: KernelStream) -> int:
        """The arm with the best record. Ties fall at random, and the stream is left as it is."""
        return best_record(self.wins, self.records, None, rng)


@lean_kernel
def best_record(wins: Floats, records: Floats, tiers: Integers | None, rng: KernelStream) -> int:
    """`Scoreboard.leader`. With `tiers[arm]`, among the arms of the lowest, and with no records."""
    winner, top, ties, before, tier = 0, (-math.inf, 0.0), 0, saved(rng), 0
    if tiers is not None:
        tier = tiers[0]
        for arm in range(len(tiers)):
            tier = min(tier, tiers[arm])
    for arm in range(len(wins)):
        if tiers is not None and tiers[arm] != tier:
            continue
        if len(records) and records[arm, 0] < top[0]:
            continue
        if len(records) and not math.isnan(records[arm, 1]):
            record = records[arm, 0], records[arm, 1]
        else:
            record = _record(wins, arm, tiers)
            if len(records):
                records[arm, 1] = record[1]
        if record >= top:
            top, ties = record, 1 + ties * (record == top)
            winner = arm if below(rng, ties) == 0 else winner
    restore(rng, before)
    return winner


@lean_kernel
def empirical_winner(wins: Floats) -> int:
    """The arm that leads the most others in `wins[a, b]`; among equals, by its closest contest."""
    winner, top = 0, (-math.inf, 0.0)
    for arm in range(len(wins)):
        record = _record(wins, arm, None)
        if record > top:
            winner, top = arm, record
    return winner


@lean_kernel
def drawn_winner(wins: Floats, rng: KernelStream) -> int:
    """`empirical_winner`, with ties broken at random. The stream is left as it is."""
    return best_record(wins, wins[:0], None, rng)


@lean_kernel
def _record(wins: Floats, arm: int, tiers: Integers | None) -> tuple[float, float]:
    leads, closest = 0.0, math.inf
    for other in range(len(wins)):
        if other == arm or (tiers is not None and tiers[other] != tiers[arm]):
            continue
        lead = wins[arm, other] - wins[other, arm]
        leads += _sign(lead)
        closest = min(closest, lead / math.sqrt(wins[arm, other] + wins[other, arm] + 1))
    return leads, closest


@lean_kernel
def _sign(lead: float) -> int:
    return 1 if lead > 0 else -1 if lead < 0 else 0
