"""ANACONDA, Algorithms 10 and 11 of the thesis, and a variant that counts wins.

Kleine Buening and Saha, "ANACONDA: An Improved Dynamic Regret Algorithm for Adaptive
Non-Stationary Dueling Bandits", 2023.

The sets are not stored. Each arm keeps the latest round that starts an interval on which the
elimination rule holds. It is active in a replay, or good in an episode, that began after that.
"""

import math
from typing import NamedTuple

import numpy as np

from counterplay.agents.dueling.base import DuelAgent, Pair, empirical_winner
from counterplay.agents.dueling.intervals import Starts, keep, latest_violation
from counterplay.agents.dueling.replays import Replays, advance, scheduled
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.dueling.problems import DuelProblem
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, below

MAX_ARMS = 200
_ACTIVE, _GOOD, _EPISODES, _PENDING = range(4)


class AnacondaAlgorithm(NamedTuple):
    """The state of `Anaconda` and `AnacondaCounts`."""

    by_counts: bool
    replays: Replays
    starts: Starts
    violated: Integers  # [a], the latest start of an interval that eliminates a, or −1
    active: Integers  # the arms of 𝒜_t, and then unused entries
    status: Integers  # |𝒜_t|, |𝒜_good|, the episodes so far, and see `_by_estimates`
    wins: Floats  # [a, b], how often a beat b in this episode
    weighted: Floats  # [a, b], Σ |𝒜_t|² o_t(a, b) over the rounds that drew (a, b)
    rng: KernelStream

    @classmethod
    def of(
        cls, problem: DuelProblem, seed: int | None, by_counts: bool, square: float, rate: float
    ) -> "AnacondaAlgorithm":
        """Start the first episode. `square` is the threshold's square, for each unit of length."""
        arms = checks.integer("arms, for ANACONDA,", problem.arms, 2, MAX_ARMS)
        return cls(
            by_counts=by_counts,
            replays=Replays.root(problem.horizon, rate),
            starts=Starts.empty(arms, square, 1.0 if by_counts else float(arms**2)),
            violated=np.full(arms, -1),
            active=np.arange(arms),
            status=np.array([arms, arms, 1, -1]),
            wins=np.zeros((arms, arms)),
            weighted=np.zeros((arms, arms)),
            rng=agent_stream(seed),
        )

    @lean_kernel
    def act(self, t: int) -> Pair:
        """Line 4 of Algorithm 11: two independent arms of the active set."""
        size = self.status[_ACTIVE]
        return self.active[below(self.rng, size)], self.active[below(self.rng, size)]

    @lean_kernel
    def observe(self, t: int, pair: Pair, outcome: int) -> None:
        """Lines 5 to 10 of Algorithm 11, and the loop of Algorithm 10."""
        replays, any_good = self.replays, self.status[_GOOD] > 0  # line 5 does not see round t
        if pair[0] != pair[1]:
            self.wins[pair[1 - outcome], pair[outcome]] += 1
        if self.by_counts:
            _by_counts(self, t, pair[1 - outcome], pair[outcome])
        else:
            _by_estimates(self, t, pair, outcome)
        if any_good:
            advance(replays, t + 1, scheduled(replays, t + 1 - replays.starts[0], self.rng))
            _find_sets(self)
        if not (any_good and self.status[_ACTIVE]):
            replays.top[0], replays.starts[0] = 0, t + 1
            self.status[_EPISODES] += 1
            self.violated[:] = t
            self.wins[:] = 0
            _find_sets(self)

    def recommend(self) -> int:
        """Of the good arms, the empirical Copeland winner of the episode."""
        good = np.flatnonzero(self.violated == self.violated.min())
        return int(good[empirical_winner(self.wins[np.ix_(good, good)])])


@lean_kernel
def _find_sets(algorithm: AnacondaAlgorithm) -> None:
    """Line 10, and the good set that the next round's line 5 will find."""
    starts, active, good = algorithm.replays.starts, 0, 0
    for arm in range(len(algorithm.violated)):
        algorithm.active[active] = arm
        active += algorithm.violated[arm] < starts[algorithm.replays.top[0]]
        good += algorithm.violated[arm] < starts[0]
    algorithm.status[_ACTIVE], algorithm.status[_GOOD] = active, good


@lean_kernel
def _by_estimates(algorithm: AnacondaAlgorithm, t: int, pair: Pair, outcome: int) -> None:
    """Rule III.2, on the walk Σ δ̂_t(a, b) of equation III.1."""
    starts, violated, loser = algorithm.starts, algorithm.violated, pair[1]
    pending, algorithm.status[_PENDING] = algorithm.status[_PENDING], -1
    if pending >= 0:
        violated[pending] = max(violated[pending], t - 1)
    if not outcome or pair[0] == loser:
        return
    weight, before = algorithm.status[_ACTIVE] ** 2, algorithm.weighted[pair] - t / 2
    algorithm.weighted[pair] += weight
    violated[loser] = latest_violation(
        starts, pair, float(t), before + weight - 0.5, violated[loser], algorithm.replays
    )
    keep(starts, pair, t, float(t), before)
    if (weight - 1) ** 2 > starts.square * starts.floor:
        # One win is enough. As s₁ < s₂, it counts in [t − 1, t] and, next round, in [t, t + 1].
        violated[loser], algorithm.status[_PENDING] = max(violated[loser], t - 1), loser


@lean_kernel
def _by_counts(algorithm: AnacondaAlgorithm, t: int, winner: int, loser: int) -> None:
    """The same search on the walk of wins − losses, whose clock is the pair's own duels."""
    if winner != loser:
        pair, won, lost = (
            (winner, loser),
            algorithm.wins[winner, loser],
            algorithm.wins[loser, winner],
        )
        keep(algorithm.starts, pair, t, won + lost - 1, won - lost - 1)
        algorithm.violated[loser] = latest_violation(
            algorithm.starts,
            pair,
            won + lost,
            won - lost,
            algorithm.violated[loser],
            algorithm.replays,
        )


class _Episodic(DuelAgent):
    @property
    def restarts(self) -> int:
        """How often every arm has been eliminated and a new episode begun."""
        return int(self.algorithm.status[_EPISODES]) - 1


class Anaconda(_Episodic):
    """ANACONDA, whose dynamic regret is Õ(K√(S^CW T)) though it is not told S^CW.

    Args:
        constant: C of rule III.2, for which the paper gives no value.
    """

    def __init__(self, problem: DuelProblem, seed: int | None = None, *, constant: float = 0.3):
        scale = checks.positive("constant", constant) * math.log(problem.horizon) * problem.arms
        super().__init__(problem, AnacondaAlgorithm.of(problem, seed, False, scale * scale, 1.0))


class AnacondaCounts(_Episodic):
    """ANACONDA with a rule that uses duels in either order, and keeps evidence between replays.

    An arm goes when its losses − wins exceed √(2zn) over any n consecutive duels with another.

    Args:
        confidence: z / ln T.
        replay_rate: From 0 to 1, a factor on the probability of every replay.
    """

    def __init__(
        self,
        problem: DuelProblem,
        seed: int | None = None,
        *,
        confidence: float = 0.7,
        replay_rate: float = 1.0,
    ) -> None:
        square = 2 * checks.positive("confidence", confidence) * math.log(problem.horizon)
        rate = checks.number("replay_rate", replay_rate, 0, 1)
        super().__init__(problem, AnacondaAlgorithm.of(problem, seed, True, square, rate))
