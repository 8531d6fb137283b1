"""What bandit agents share: their Python face, and the range of rewards that they accept.

Every learner of the family sees rewards in [0, 1], or Gaussian ones with a standard deviation of
1/2, which is as much as a reward in [0, 1] can vary. Its `standing()` is `[arm]`, highest for the
arm that it would recommend.
"""

import math
from typing import Any, NamedTuple

import numpy as np

import counterplay.core.online  # noqa: F401
from counterplay.agents.base import KernelAgent
from counterplay.core import checks
from counterplay.core.bandits.problems import UNBOUNDED, BanditProblem, Range, stated_range
from counterplay.core.checks import Floats
from counterplay.core.jit import Bound, lean_kernel
from counterplay.core.streams import Words, agent_words, below


class Scaled(NamedTuple):
    """Shows the `inner` learner `(reward − origin) · scale`, for rewards from `low` to `high`."""

    inner: Any
    low: float
    high: float
    origin: float
    scale: float

    @classmethod
    def of(cls, inner: Any, reward_range: Range, noise: float | None = None) -> "Scaled":
        """Scale by the range, or where that is unbounded by the noise."""
        low, high = reward_range
        if noise is not None and reward_range == UNBOUNDED:
            return cls(inner, low, high, 0.0, 0.5 / noise)
        return cls(inner, low, high, low, 1 / (high - low))

    @lean_kernel
    def act(self, t: int) -> Any:
        """The inner learner's action."""
        return self.inner.act(t)

    @lean_kernel
    def observe(self, t: int, action: Any, reward: float) -> None:
        """Pass on the scaled reward."""
        self.inner.observe(t, action, (reward - self.origin) * self.scale)

    @lean_kernel
    def refused_reward(self, reward: float) -> float:
        """The reward if it is out of range, and else NaN."""
        return math.nan if self.low <= reward <= self.high else reward


class ScalarAgent(KernelAgent):
    """An agent whose feedback is one reward in a stated range.

    Args:
        reward_range: By default the problem's. Where that is unbounded and the learner is not
            `gaussian`, it is [0, 1].
        gaussian: Whether the learner can take Gaussian rewards.
    """

    learner: Scaled

    def __init__(
        self, problem: Any, inner: Any, reward_range: Any = None, gaussian: bool = False
    ) -> None:
        if reward_range is not None:
            reward_range = stated_range(reward_range)
        elif problem.reward_range == UNBOUNDED and not gaussian:
            reward_range = 0.0, 1.0
        self.reward_range: Range = reward_range or problem.reward_range
        noise = getattr(problem, "noise", None)
        super().__init__(problem, Scaled.of(inner, self.reward_range, noise))
        self._act, self._observe = Bound(self.learner, "act"), Bound(self.learner, "observe")

    def checked_reward(self, reward: Any) -> float:
        """The reward as a float, or the error that names it."""
        low, high = self.reward_range
        if type(reward) is float and low <= reward <= high and math.isfinite(reward):
            return reward
        reward = float(reward) if isinstance(reward, bool | np.bool_) else reward
        return checks.number("reward, within the agent's reward_range,", reward, low, high)


class BanditAgent(ScalarAgent):
    """Pulls one arm, and is told its reward."""

    problem: BanditProblem

    def act(self, observation: Any = None) -> int:
        """The arm to pull next."""
        return self._act.call(self.t)

    def observe(self, action: Any, reward: float | None, observation: Any = None) -> None:
        """Learn what an arm paid."""
        arm = checks.index("action", action, self.problem.arms)
        self._observe.call(self.t, arm, self.checked_reward(reward))
        self.t += 1

    def recommend(self) -> int:
        """The arm that now looks best."""
        return int(self.learner.inner.standing().argmax())


class UniformArms(NamedTuple):
    """The learner behind `RandomArms`."""

    pulls: Floats
    sums: Floats
    rng: Words

    @lean_kernel
    def act(self, t: int) -> int:
        """Any arm."""
        return below(self.rng, len(self.pulls))

    @lean_kernel
    def observe(self, t: int, arm: int, reward: float) -> None:
        """Count the reward."""
        self.pulls[arm] += 1
        self.sums[arm] += reward

    def standing(self) -> Floats:
        """The mean rewards so far."""
        return np.where(self.pulls > 0, self.sums / np.maximum(self.pulls, 1), -np.inf)


class RandomArms(BanditAgent):
    """Pulls uniformly random arms, and recommends the one with the highest mean."""

    def __init__(self, problem: BanditProblem, seed: int | None = None) -> None:
        learner = UniformArms(np.zeros(problem.arms), np.zeros(problem.arms), agent_words(seed))
        super().__init__(problem, learner, gaussian=True)
