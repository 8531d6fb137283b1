"""The floor and the ceiling: random actions, and the optimal policy of a known MDP."""

import copy
from typing import Any

from counterplay.agents import masks
from counterplay.core import checks
from counterplay.core.mdp import MDP
from counterplay.core.problems import ControlProblem, Problem
from counterplay.core.solvers import backward_induction
from counterplay.core.streams import Purpose, stream


class RandomAgent:
    """Samples the action space.

    Attributes:
        action_mask: The legal actions, where they are not in the observation.
    """

    action_mask: Any = None

    def __init__(self, problem: Problem, seed: int | None = None) -> None:
        if problem.action_space is None:
            raise ValueError("it needs a problem with an action_space")
        self.space = copy.deepcopy(problem.action_space)
        self.space.seed(int(stream(seed, Purpose.AGENT).integers(2**63)))

    def act(self, observation: object = None) -> Any:
        """A random action, among those that an `action_mask` allows."""
        mask = masks.legal_actions(observation, {}, lambda: self.action_mask)
        return self.space.sample(masks.for_sampling(mask, self.space))

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        """Learn nothing."""

    def reset(self) -> None:
        """There is nothing to forget."""


class OptimalAgent:
    """An oracle that plays the optimal policy for the steps that remain."""

    def __init__(self, problem: ControlProblem, seed: int | None, instance: MDP) -> None:
        self.mdp, self.horizon, self.t = instance, problem.horizon, 0
        self.rewards = instance.action_rewards()
        self.values = backward_induction(
            instance.transitions, self.rewards, instance.discount, problem.horizon
        )

    def act(self, observation: int) -> int:
        """The action with the highest Q*."""
        state, mdp = checks.index("observation", observation, self.mdp.states), self.mdp
        to_go = min(self.horizon - self.t % self.horizon, len(self.values) - 1)
        rows = mdp.transitions[state * mdp.actions : (state + 1) * mdp.actions]
        return int((self.rewards[state] + mdp.discount * (rows @ self.values[to_go - 1])).argmax())

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        """Count the step."""
        self.t += 1
