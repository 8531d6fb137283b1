"""A compiled agent: a state with two kernels, and a class that builds it."""

from typing import NamedTuple

import numpy as np

from counterplay import extend
from counterplay.extend import Floats, KernelStream, argmax, below, lean_kernel, uniform


class RecentMeans(NamedTuple):
    """Constants, and arrays that the kernels change in place."""

    exploration: float
    step_size: float
    means: Floats
    rng: KernelStream

    @lean_kernel
    def act(self, t: int) -> int:
        if uniform(self.rng) < self.exploration:
            return below(self.rng, len(self.means))
        return argmax(self.rng, self.means)

    @lean_kernel
    def observe(self, t: int, arm: int, reward: float) -> None:
        self.means[arm] += self.step_size * (reward - self.means[arm])

    @lean_kernel
    def arm_score(self, t: int, arm: int) -> float:
        return self.means[arm]


class Forgetful(extend.BanditAgent):
    """ε-greedy on means in which each new reward has the weight `step_size`."""

    def __init__(
        self,
        problem: extend.BanditProblem,
        seed: int | None = None,
        *,
        exploration: float = 0.1,
        step_size: float = 0.1,
    ) -> None:
        algorithm = RecentMeans(
            extend.checks.number("exploration", exploration, 0, 1),
            extend.checks.number("step_size", step_size, 0, 1),
            np.ones(problem.arms),
            extend.agent_stream(seed),
        )
        super().__init__(problem, algorithm)
