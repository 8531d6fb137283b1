"""Double Thompson Sampling.

Wu and Liu, "Double Thompson Sampling for Dueling Bandits", 2016, Algorithm 1.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.agents.dueling.base import DuelAgent, Pair
from counterplay.agents.dueling.beliefs import Beliefs, double_sample, record
from counterplay.core import checks
from counterplay.core.dueling.problems import DuelProblem
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream

MAX_WINDOW = 500_000_000  # for 2 GB
_LONG_WINDOW = 10**7  # a shorter one is kept whole, for play that goes on past the horizon


class DtsAlgorithm(NamedTuple):
    """The state of `Dts`."""

    alpha: float
    beliefs: Beliefs
    recent: NDArray[np.int16]  # [window, 2], a ring of winners and losers; empty with no window
    rng: KernelStream

    @lean_kernel
    def act(self, t: int) -> Pair:
        """Sample a champion, and then a challenger."""
        rounds = min(t, len(self.recent)) if len(self.recent) else t
        return double_sample(self.beliefs, self.alpha * math.log(rounds + 1), self.rng)

    @lean_kernel
    def observe(self, t: int, pair: Pair, outcome: int) -> None:
        """Count the win, and forget the one that leaves the window."""
        winner, loser = pair[1 - outcome], pair[outcome]
        if winner != loser:
            record(self.beliefs, winner, loser, 1)
        if len(self.recent):
            slot = self.recent[t % len(self.recent)]
            if slot[0] != slot[1]:
                record(self.beliefs, int(slot[0]), int(slot[1]), -1)
            slot[0], slot[1] = winner, loser

    @lean_kernel
    def recommend(self) -> int:
        """The empirical Copeland winner."""
        return self.beliefs.leader(self.rng)


class Dts(DuelAgent):
    """DTS, which seeks a Copeland winner and so needs no Condorcet winner.

    Args:
        alpha: α, the width of the confidence bounds that prune the candidates.
        window: Remember only this many of the latest rounds, to follow changing preferences.
            A window beyond both the horizon and ten million is cut to the larger of the two.
    """

    def __init__(
        self,
        problem: DuelProblem,
        seed: int | None = None,
        *,
        alpha: float = 0.51,
        window: int | None = None,
    ) -> None:
        window = 0 if window is None else checks.integer("window", window, 1, MAX_WINDOW)
        algorithm = DtsAlgorithm(
            alpha=checks.positive("alpha", alpha),
            beliefs=Beliefs.uniform(problem.arms),
            recent=np.zeros((min(window, max(problem.horizon, _LONG_WINDOW)), 2), np.int16),
            rng=agent_stream(seed),
        )
        super().__init__(problem, algorithm)
