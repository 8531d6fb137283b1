"""Leaders who are given the truth."""

from typing import Any

from counterplay.agents.cooperative.base import Leader
from counterplay.core.followers import Partnership
from counterplay.core.problems import CommitmentProblem


class JointOptimal(Leader):
    """Commits to the leader's half of the joint optimum: the best, if the follower is optimal."""

    def __init__(self, problem: CommitmentProblem, seed: int | None, instance: Partnership) -> None:
        super().__init__(problem, seed)
        self.rewards, self.commitment = instance.rewards, instance.best_commitment()

    def observe(self, action: Any, reward: float | None, observation: Any) -> None:
        """Learn nothing."""
