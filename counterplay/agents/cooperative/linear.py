"""Leaders who see an optimal follower's whole policy, and learn by linear programming."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.cooperative.base import Leader
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.cooperative.feasible import FeasibleRewards, max_margin_reward
from counterplay.core.cooperative.problems import CommitmentProblem
from counterplay.core.streams import kernel_stream

# Where any other reward is feasible, an objective gives the constant one half the time at most.
_OBJECTIVES = 20


class _PolicyLeader(Leader):
    """Takes the follower's likeliest action in each state to be optimal."""

    def __init__(self, problem: CommitmentProblem, seed: int | None) -> None:
        if problem.feedback != "policy":
            raise ValueError(f"it needs feedback='policy', got feedback={problem.feedback!r}")
        super().__init__(problem, seed)

    def _adopt(self, rewards: Floats) -> None:
        self.rewards = rewards
        self.commitment = self.dynamics.with_rewards(rewards).best_commitment(
            kernel_stream(self.rng)
        )


class InteractiveLP(_PolicyLeader):
    """Algorithm 1: commit as if a random vertex of the feasible rewards were the truth.

    Kleine Büning, George and Dimitrakakis, "Interactive Inverse Reinforcement Learning for
    Cooperative Games", 2022.
    """

    def __init__(self, problem: CommitmentProblem, seed: int | None = None) -> None:
        super().__init__(problem, seed)
        self.feasible = FeasibleRewards(len(self.rewards), self.dynamics.discount)

    def observe(self, action: ArrayLike, reward: float | None, observation: ArrayLike) -> None:
        """Narrow the feasible rewards by the response, draw one, and plan for it."""
        response = self._table(observation).argmax(axis=1)
        self.feasible.add(self.dynamics.marginalise(action), response)
        for _ in range(_OBJECTIVES):
            rewards = self.feasible.maximise(self.rng.uniform(-1, 1, len(response)))
            if np.ptp(rewards) > 1e-3 * rewards.mean():
                self._adopt(rewards)
                return
        warnings.warn(
            "only a constant reward explains the responses, so the commitment stays as it was; "
            "is the follower optimal?",
            RuntimeWarning,
            stacklevel=2,
        )


class MaxMargin(_PolicyLeader):
    """The baseline of Figure I.3: max-margin inverse RL on the first response alone.

    Args:
        penalty: The weight of the L1 penalty on the reward. The default did best on Maze-Maker.
    """

    def __init__(
        self, problem: CommitmentProblem, seed: int | None = None, *, penalty: float = 1.0
    ) -> None:
        super().__init__(problem, seed)
        self.penalty, self.fitted = checks.number("penalty", penalty, 0), False

    def observe(self, action: ArrayLike, reward: float | None, observation: ArrayLike) -> None:
        """Learn from the first response, and ignore the rest."""
        if not self.fitted:
            transitions, discount = self.dynamics.marginalise(action), self.dynamics.discount
            response = self._table(observation).argmax(axis=1)
            self._adopt(max_margin_reward(transitions, response, discount, self.penalty))
            self.fitted = True
