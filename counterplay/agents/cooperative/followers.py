"""Followers who see the commitment: the models of `core.Follower`, step by step."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.followers import Follower
from counterplay.core.cooperative.problems import FollowerProblem
from counterplay.core.mdp import MDP
from counterplay.core.streams import agent_stream
from counterplay.kernels.draws import categorical


class Responder:
    """Sees the state followed by another's choice, and plays a model's response to that choice.

    Args:
        mdp_of: The MDP that a choice leaves.
    """

    def __init__(
        self, mdp_of: Callable[[Integers], MDP], model: Follower, seed: int | None
    ) -> None:
        self.mdp_of, self.model, self.rng = mdp_of, model, agent_stream(seed)
        self._choice: Integers | None = None
        self._policy: Floats

    def act(self, observation: ArrayLike) -> int:
        """Draw an action. The MDP is solved only when the choice has changed."""
        seen = np.asarray(observation)
        if seen.ndim != 1 or len(seen) < 2:
            raise ValueError(
                f"observation must be a state and then a choice, got {checks.shown(observation)}"
            )
        if self._choice is None or not np.array_equal(seen[1:], self._choice):
            self._policy, self._choice = self.model.respond(self.mdp_of(seen[1:])), seen[1:].copy()
        state = checks.index("the observed state", seen[0], len(self._policy))
        return categorical(self.rng, self._policy[state])

    def observe(self, action: int, reward: float | None, observation: ArrayLike) -> None:
        """Learn nothing."""


class OptimalFollower(Responder):
    """Plays a best response to the commitment. Ties are broken at random."""

    def __init__(self, problem: FollowerProblem, seed: int | None = None) -> None:
        super().__init__(problem.game.follower_mdp, Follower(), seed)


class BoltzmannFollower(Responder):
    """Plays π(b | s) ∝ exp(β Q*(s, b)), with `beta` as β."""

    def __init__(
        self, problem: FollowerProblem, seed: int | None = None, *, beta: float = 10.0
    ) -> None:
        super().__init__(problem.game.follower_mdp, Follower("boltzmann", beta), seed)


class EpsilonGreedyFollower(Responder):
    """Acts uniformly with probability `epsilon`, and otherwise optimally."""

    def __init__(
        self, problem: FollowerProblem, seed: int | None = None, *, epsilon: float = 0.1
    ) -> None:
        model = Follower("epsilon-greedy", epsilon=epsilon)
        super().__init__(problem.game.follower_mdp, model, seed)


class MyopicFollower(Responder):
    """Plays a best response under its own `discount`."""

    def __init__(
        self, problem: FollowerProblem, seed: int | None = None, *, discount: float = 0.5
    ) -> None:
        model = Follower("myopic", discount=discount)
        super().__init__(problem.game.follower_mdp, model, seed)


class OverconfidentFollower(Responder):
    """Plays a best response as if nothing slipped: see `core.Follower`."""

    def __init__(self, problem: FollowerProblem, seed: int | None = None) -> None:
        model = Follower("overconfident")
        super().__init__(problem.game.follower_mdp, model, seed)


class LossAverseFollower(Responder):
    """Plays a best response as if negative rewards were multiplied by `factor`."""

    def __init__(
        self, problem: FollowerProblem, seed: int | None = None, *, factor: float = 5.0
    ) -> None:
        model = Follower("loss-averse", factor=factor)
        super().__init__(problem.game.follower_mdp, model, seed)
