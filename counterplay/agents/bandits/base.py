"""What bandit agents share: their Python face, and the range of rewards that they accept.

Every algorithm of the family sees rewards in [0, 1], or Gaussian ones with a standard deviation of
1/2, which is as much as a reward in [0, 1] can vary.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.base import KernelAgent, checked_kernels, drawn_best
from counterplay.agents.recommenders import (
    HighestScore,
    Recommender,
    Silent,
)
from counterplay.core import checks
from counterplay.core.bandits.problems import (
    UNBOUNDED,
    BanditProblem,
    LinearProblem,
    Range,
    stated_range,
)
from counterplay.core.checks import Floats
from counterplay.core.spaces import KernelValue
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import has_kernel, lean_kernel
from counterplay.kernels.draws import KernelStream, below
from counterplay.kernels.limits import Interval
from counterplay.kernels.methods import Algorithm


class Scaled(NamedTuple):
    """Shows the `inner` algorithm `(reward − origin) · scale`, for rewards from `low` to `high`."""

    inner: Algorithm
    low: float
    high: float
    origin: float
    scale: float

    @classmethod
    def of(cls, inner: Algorithm, reward_range: Range, noise: float | None = None) -> "Scaled":
        """Scale by the range, or where that is unbounded by the noise."""
        low, high = reward_range
        if noise is not None and reward_range == UNBOUNDED:
            return cls(inner, low, high, 0.0, 0.5 / noise)
        return cls(inner, low, high, low, 1 / (high - low))

    @lean_kernel
    def act(self, t: int) -> Any:
        """The inner algorithm's action."""
        return self.inner.act(t)

    @lean_kernel
    def observe(self, t: int, action: Any, reward: float) -> None:
        """Pass on the scaled reward."""
        self.inner.observe(t, action, (reward - self.origin) * self.scale)

    @lean_kernel
    def arm_score(self, t: int, arm: int) -> float:
        """The inner algorithm's, if it has this kernel."""
        return self.inner.arm_score(t, arm)  # type: ignore[attr-defined]


class ScalarAgent(KernelAgent):
    """An agent whose feedback is one reward in a stated range.

    Args:
        inner: The algorithm, which is shown the rewards scaled to [0, 1].
        reward_range: By default the problem's. Where that is unbounded and the algorithm is not
            `gaussian`, it is [0, 1].
        gaussian: Whether the algorithm can take Gaussian rewards.
    """

    def __init__(
        self,
        problem: BanditProblem | LinearProblem,
        inner: Algorithm,
        reward_range: ArrayLike | None = None,
        gaussian: bool = False,
    ) -> None:
        self.reward_range: Range = problem.reward_range
        if reward_range is not None:
            self.reward_range = stated_range(reward_range)
        elif problem.reward_range == UNBOUNDED and not gaussian:
            self.reward_range = 0.0, 1.0
        noise = getattr(problem, "noise", None)
        super().__init__(problem, Scaled.of(checked_kernels(inner), self.reward_range, noise))

    def checked_reward(self, reward: object) -> float:
        """The reward as a float, or the error that names it."""
        low, high = self.reward_range
        if type(reward) is float and low <= reward <= high and math.isfinite(reward):
            return reward
        reward = float(reward) if isinstance(reward, bool | np.bool_) else reward
        return checks.number("reward, within the agent's reward_range,", reward, low, high)

    def checked_feedback(self, feedback: object) -> float:
        """The feedback is the reward."""
        return self.checked_reward(feedback)

    def feedback_limit(self) -> Interval:
        """The range of rewards."""
        return Interval(*self.reward_range)


class BanditAgent(ScalarAgent):
    """Pulls one arm, and is told its reward.

    The algorithm's kernels are `act(t) -> arm` and `observe(t, arm, reward)`. It may also have
    the kernel `arm_score(t, arm)`, which after t rounds is highest for the arm to recommend, or in
    plain Python, which is slower to score, `arm_scores() -> [arm]`.
    """

    problem: BanditProblem

    def act(self, observation: object = None) -> KernelValue:
        """The arm to pull next."""
        return self._act.call(self.t)

    def observe(self, action: int, reward: float | None, observation: object = None) -> None:
        """Learn what an arm paid."""
        arm = checks.index("action", action, self.problem.arms)
        self._observe.call(self.t, arm, self.checked_reward(reward))
        self.t += 1

    def recommend(self) -> int | None:
        """The arm that now looks best, or None if the algorithm does not say."""
        scores = arm_scores(self.algorithm)
        if scores is None and self._scores_by_kernel():
            scores = self._kernel_scores(self.problem.arms)
        return None if scores is None else drawn_best(scores, self.algorithm.inner)

    def recommender(self) -> Recommender | None:
        """The arm with the highest score."""
        inner = self.algorithm.inner
        if self._scores_by_kernel():
            return HighestScore.of(self.problem.arms, inner)
        return None if hasattr(inner, "arm_scores") else Silent()

    def _scores_by_kernel(self) -> bool:
        return scores_by_kernel(self.algorithm.inner)


def is_gaussian(problem: BanditProblem, reward_range: ArrayLike | None) -> bool:
    """Whether an agent is to take the rewards for Gaussian. Given a range, they are bounded."""
    return problem.noise is not None and reward_range is None


def arm_scores(algorithm: Scaled) -> Floats | None:
    """`[arm]`, highest for the arm that a bandit algorithm would recommend, if Python says."""
    scores = getattr(algorithm.inner, "arm_scores", None)
    return None if scores is None else scores()


def scores_by_kernel(algorithm: object) -> bool:
    """Whether it has the kernel `arm_score`, and no subclass has put `arm_scores` in its place."""
    owners = (vars(kind) for kind in type(algorithm).__mro__)
    latest: Any = next((own for own in owners if {"arm_score", "arm_scores"} & own.keys()), {})
    return "arm_score" in latest and has_kernel(algorithm, "arm_score", "t", "arm")


class UniformArms(NamedTuple):
    """The state of `RandomArms`."""

    pulls: Floats
    sums: Floats
    rng: KernelStream

    @lean_kernel
    def act(self, t: int) -> int:
        """Any arm."""
        return below(self.rng, len(self.pulls))

    @lean_kernel
    def observe(self, t: int, arm: int, reward: float) -> None:
        """Count the reward."""
        self.pulls[arm] += 1
        self.sums[arm] += reward

    @lean_kernel
    def arm_score(self, t: int, arm: int) -> float:
        """The arm's mean reward so far."""
        return self.sums[arm] / self.pulls[arm] if self.pulls[arm] else -math.inf

    def arm_scores(self) -> Floats:
        """The same for all arms."""
        return np.where(self.pulls > 0, self.sums / np.maximum(self.pulls, 1), -np.inf)


class RandomArms(BanditAgent):
    """Pulls uniformly random arms, and recommends the one with the highest mean."""

    def __init__(self, problem: BanditProblem, seed: int | None = None) -> None:
        algorithm = UniformArms(np.zeros(problem.arms), np.zeros(problem.arms), agent_stream(seed))
        super().__init__(problem, algorithm, gaussian=True)
