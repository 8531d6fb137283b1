"""Upper confidence bounds: the index of UCB1, mean + √(α ln t / pulls)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.bandits.base import BanditAgent
from counterplay.core import checks
from counterplay.core.bandits.problems import BanditProblem
from counterplay.core.checks import Floats
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, argmax


class UcbAlgorithm(NamedTuple):
    """An arm's index is `means + √(α ln t) · widths`."""

    alpha: float
    pulls: Floats
    sums: Floats
    means: Floats  # infinite before the first pull
    widths: Floats  # 1 / √pulls
    indices: Floats  # scratch
    rng: KernelStream

    @classmethod
    def of(cls, arms: int, alpha: float, rng: KernelStream) -> "UcbAlgorithm":
        """Before the first pull."""
        pulls, sums, widths, indices = (np.zeros(arms) for _ in range(4))
        return cls(alpha, pulls, sums, np.full(arms, np.inf), widths, indices, rng)

    @lean_kernel
    def act(self, t: int) -> int:
        """The arm with the highest index. Ties fall at random, infinite ones too."""
        return highest_index(self, math.sqrt(self.alpha * math.log(t + 1)))

    @lean_kernel
    def observe(self, t: int, arm: int, reward: float) -> None:
        """Refresh the arm's mean and width."""
        self.pulls[arm] += 1
        self.sums[arm] += reward
        inverse = 1 / self.pulls[arm]
        self.means[arm], self.widths[arm] = self.sums[arm] * inverse, math.sqrt(inverse)

    def arm_scores(self) -> Floats:
        """Each arm's share of the pulls."""
        return self.pulls / max(self.pulls.sum(), 1)


@lean_kernel
def highest_index(algorithm: UcbAlgorithm, radius: float) -> int:
    """The arm with the highest `means + radius · widths`."""
    for arm in range(len(algorithm.indices)):
        algorithm.indices[arm] = algorithm.means[arm] + radius * algorithm.widths[arm]
    return argmax(algorithm.rng, algorithm.indices)


class Ucb(BanditAgent):
    """UCB1, for stochastic arms.

    Args:
        alpha: α. The width is in units of the reward range, or of twice the Gaussian noise.
        reward_range: By default the problem's.
    """

    def __init__(
        self,
        problem: BanditProblem,
        seed: int | None = None,
        *,
        alpha: float = 2.0,
        reward_range: ArrayLike | None = None,
    ) -> None:
        alpha = checks.number("alpha", alpha, 0, 1e100)
        algorithm = UcbAlgorithm.of(problem.arms, alpha, agent_stream(seed))
        super().__init__(problem, algorithm, reward_range, gaussian=True)
