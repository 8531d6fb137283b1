"""Leaders who are given the truth."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from counterplay.agents.cooperative.base import Leader
from counterplay.core import checks
from counterplay.core.cooperative.commitments import (
    EVALUATIONS,
    approximate_value_iteration,
    plan_commitment,
)
from counterplay.core.cooperative.followers import Partnership
from counterplay.core.cooperative.problems import CommitmentProblem


class JointOptimal(Leader):
    """Commits to the leader's half of the joint optimum: the best, if the follower is optimal."""

    def __init__(self, problem: CommitmentProblem, seed: int | None, instance: Partnership) -> None:
        super().__init__(problem, seed)
        self.rewards, self.commitment = instance.rewards, instance.best_commitment()

    def observe(self, action: ArrayLike, reward: float | None, observation: ArrayLike) -> None:
        """Learn nothing."""


class AwarePlanner(Leader):
    """Plans for the follower that it really has: see `core.plan_commitment`.

    Args:
        search: Whether a local search follows Algorithm 2 or 3. Those know only optimal,
            Boltzmann and ε-greedy followers, so any other needs the search.
        evaluations: The most commitments that the search may evaluate.
        follower, beta, epsilon: A `core.Follower` to plan for in place of the instance's. A game
            in turns cannot know its follower, and tells of an optimal one.

    Attributes:
        plan: The commitment with its exact value, and why the planner stopped.
    """

    def __init__(
        self,
        problem: CommitmentProblem,
        seed: int | None,
        instance: Partnership,
        *,
        search: bool = True,
        evaluations: int = EVALUATIONS,
        follower: str | None = None,
        beta: float | None = None,
        epsilon: float | None = None,
    ) -> None:
        super().__init__(problem, seed)
        given: dict[str, Any] = {"model": follower, "beta": beta, "epsilon": epsilon}
        model = replace(instance.follower, **{k: v for k, v in given.items() if v is not None})
        evaluations = checks.integer("evaluations", evaluations)
        if checks.flag("search", search):
            self.plan = plan_commitment(instance, model, evaluations)
        else:
            self.plan = approximate_value_iteration(instance, model)
        self.rewards, self.commitment = instance.rewards, self.plan.commitment

    def observe(self, action: ArrayLike, reward: float | None, observation: ArrayLike) -> None:
        """Learn nothing."""
