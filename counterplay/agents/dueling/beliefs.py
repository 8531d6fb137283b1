"""Beta posteriors on every pair, and the choice that Double Thompson Sampling makes from them.

DTS draws θ[a, b] ~ Beta(wins + 1, losses + 1) for every pair, but mostly asks only whether
θ > 1/2. That is one coin, whose bias is kept up to date. A Beta draw is made only where two
challengers must be told apart. The choice has exactly the law of the printed algorithm.
"""

import math
from typing import NamedTuple

import numpy as np

from counterplay.agents.dueling.base import Pair, evidence_against
from counterplay.agents.dueling.scoreboard import Scoreboard
from counterplay.core.checks import Floats
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, argmax, beta, uniform


class Beliefs(NamedTuple):
    """The posteriors, as tables `[a, b]`."""

    wins: Floats
    chances: Floats  # the probability that θ[a, b] > 1/2
    evidence: Floats  # see `evidence_against`
    scores: Floats  # [a], scratch
    records: Floats  # see `Scoreboard`

    @classmethod
    def uniform(cls, arms: int) -> "Beliefs":
        """The prior."""
        (wins, records), square = Scoreboard.empty(arms), (arms, arms)
        return cls(wins, np.full(square, 0.5), np.full(square, -1.0), np.zeros(arms), records)

    @lean_kernel
    def leader(self, rng: KernelStream) -> int:
        """The empirical Copeland winner."""
        return Scoreboard(self.wins, self.records).leader(rng)


@lean_kernel
def record(beliefs: Beliefs, winner: int, loser: int, change: int) -> None:
    """Add one win (`change` = 1), or forget one (−1)."""
    wins = beliefs.wins
    a, b = wins[winner, loser] + (change > 0), wins[loser, winner] + 1
    # P(Beta(a + 1, b) > 1/2) − P(Beta(a, b) > 1/2) = 2^−(a + b) / (a · B(a, b))
    rise = math.exp(
        math.lgamma(a + b) - math.lgamma(a + 1) - math.lgamma(b) - (a + b) * math.log(2)
    )
    Scoreboard(wins, beliefs.records).add(winner, loser, change)
    won, lost = wins[winner, loser], wins[loser, winner]
    chance = 0.5 if won == lost else beliefs.chances[winner, loser] + change * rise
    beliefs.chances[winner, loser], beliefs.chances[loser, winner] = chance, 1 - chance
    beliefs.evidence[winner, loser] = evidence_against(won, lost)
    beliefs.evidence[loser, winner] = evidence_against(lost, won)


@lean_kernel
def take_over(beliefs: Beliefs, successor: int, arm: int) -> None:
    """Copy the record of `arm` against every other to `successor`, and forget their own duels."""
    wins, chances, evidence = beliefs.wins, beliefs.chances, beliefs.evidence
    for other in range(len(wins)):
        if other != successor:  # against `arm` it gets the prior, which is that arm's own entry
            row, column = ((successor, other), (arm, other)), ((other, successor), (other, arm))
            for target, source in (row, column):
                Scoreboard(wins, beliefs.records).add(*target, wins[source] - wins[target])
                chances[target], evidence[target] = chances[source], evidence[source]


@lean_kernel
def double_sample(beliefs: Beliefs, level: float, rng: KernelStream) -> Pair:
    """Choose a pair, with confidence bounds of radius √(level / duels)."""
    first = _first(beliefs, level, rng)
    return first, challenger(beliefs, first, level, rng)


@lean_kernel
def sole_candidate(beliefs: Beliefs, level: float) -> int:
    """The one arm with the highest upper Copeland score. If several have it: −1, and scores of 0.

    The other arms' `scores` are then −∞.
    """
    scores, arms = beliefs.scores, len(beliefs.scores)
    top, candidates, last = -1, 0, 0
    for arm in range(arms):
        hopes = 0
        for other in range(arms):
            hopes += beliefs.evidence[arm, other] < level
        scores[arm] = hopes
        if hopes > top:
            top, candidates, last = hopes, 0, arm
        candidates += hopes == top
    if candidates == 1:
        return last
    for arm in range(arms):
        scores[arm] = 0 if scores[arm] == top else -math.inf
    return -1


@lean_kernel
def _first(beliefs: Beliefs, level: float, rng: KernelStream) -> int:
    """Of the arms with the highest upper Copeland score, the Copeland winner of one sample."""
    scores, sole = beliefs.scores, sole_candidate(beliefs, level)
    if sole >= 0:
        return sole
    for arm in range(len(scores)):
        for other in range(arm):
            if scores[arm] >= 0 or scores[other] >= 0:
                won = uniform(rng) < beliefs.chances[arm, other]
                scores[arm] += won
                scores[other] += not won
    return argmax(rng, scores)


@lean_kernel
def challenger(beliefs: Beliefs, first: int, level: float, rng: KernelStream) -> int:
    """Of the arms not yet sure to beat `first`, the best against it in a second sample."""
    best, top = first, 0.0  # `top` stays 0 until a draw is needed
    for arm in range(len(beliefs.scores)):
        if arm == first or beliefs.evidence[first, arm] > level:
            continue
        if uniform(rng) >= beliefs.chances[arm, first]:
            continue
        if best == first:
            best = arm
            continue
        top = top or above_half(beliefs, best, first, rng)
        draw = above_half(beliefs, arm, first, rng)
        if draw > top:
            best, top = arm, draw
    return best


@lean_kernel
def above_half(beliefs: Beliefs, arm: int, other: int, rng: KernelStream) -> float:
    """Draw θ[arm, other], given that it exceeds 1/2."""
    won, lost = beliefs.wins[arm, other], beliefs.wins[other, arm]
    while beliefs.chances[arm, other] > 0.2:
        draw = beta(rng, won + 1, lost + 1)
        if draw > 0.5:
            return draw
    # Far in the tail, propose from the tangent to the log-density at 1/2.
    while True:
        fall = -math.log(1 - uniform(rng))
        excess = fall / (lost - won)  # 2θ − 1
        if excess < 1:
            log_density = won * math.log1p(excess) + lost * math.log1p(-excess)
            if uniform(rng) < math.exp(log_density + fall):
                return (1 + excess) / 2
