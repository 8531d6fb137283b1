"""The Python face of a compiled agent for a linear bandit."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.bandits.base import ScalarAgent
from counterplay.core import checks
from counterplay.core.bandits.problems import LinearProblem
from counterplay.core.checks import Floats


class LinearAgent(ScalarAgent):
    """Plays a point of a convex domain, and is told its reward.

    The algorithm has an array `point`, for nothing but its latest action. Its lean kernel `act(t)`
    writes the action there and returns `(self.point,)`, and
    `observe(t, action, reward)` is passed that tuple.
    """

    problem: LinearProblem

    def act(self, observation: object = None) -> Floats:
        """The point to play next."""
        self._act.call(self.t)
        return self.algorithm.inner.point.copy()

    def observe(self, action: ArrayLike, reward: float | None, observation: object = None) -> None:
        """Learn what the latest action paid. A gradient's estimate holds for no other point."""
        point, latest = self.problem.domain.point("action", action), self.algorithm.inner.point
        if not (abs(point - latest) <= 1e-6 * (1 + abs(latest))).all():
            raise ValueError(f"action must be what act() last gave, got {checks.shown(action)}")
        self._observe.call(self.t, (latest,), self.checked_reward(reward))
        latest[:] = np.nan
        self.t += 1
