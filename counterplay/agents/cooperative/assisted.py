"""Followers of the assistance game: the models of `core.Follower`, expecting open doors."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.cooperative.assistance.partners import Partner
from counterplay.core.cooperative.assistance.problems import AssistedProblem
from counterplay.core.cooperative.followers import Follower
from counterplay.core.streams import agent_stream
from counterplay.kernels.draws import categorical


class Driver:
    """Reads the prizes and their values from an observation, and plays a model's policy."""

    def __init__(self, problem: AssistedProblem, seed: int | None, model: Follower) -> None:
        self.rules, self.view, self.rng = problem.rules, problem.view, agent_stream(seed)
        self.partner = Partner(str(model.model), model)
        self._values: dict[int, float] = {}

    def act(self, observation: ArrayLike) -> int:
        """Draw a direction. The level is solved only when the prizes are new."""
        sight = self.view.read(observation)
        shown = dict(sorted(zip(sight.prizes, sight.values, strict=True)))
        if not shown:
            return categorical(self.rng, np.full(4, 0.25))
        if not shown.items() <= self._values.items():
            prizes, values = np.array(list(shown)), np.array(list(shown.values()))
            self._policy = self.rules.policy(self.partner, prizes, values, sight.cart)
            self._values = shown
        layer = sum(1 << n for n, cell in enumerate(self._values) if cell not in shown)
        return categorical(self.rng, self._policy[layer, sight.cart])

    def observe(self, action: int, reward: float | None, observation: ArrayLike) -> None:
        """Learn nothing."""


class OptimalDriver(Driver):
    """Tries a best direction. Ties are broken at random."""

    def __init__(self, problem: AssistedProblem, seed: int | None = None) -> None:
        super().__init__(problem, seed, Follower())


class BoltzmannDriver(Driver):
    """Plays π(b | s) ∝ exp(β Q*(s, b)), with `beta` as β."""

    def __init__(
        self, problem: AssistedProblem, seed: int | None = None, *, beta: float = 10.0
    ) -> None:
        super().__init__(problem, seed, Follower("boltzmann", beta))


class EpsilonGreedyDriver(Driver):
    """Acts uniformly with probability `epsilon`, and otherwise optimally."""

    def __init__(
        self, problem: AssistedProblem, seed: int | None = None, *, epsilon: float = 0.1
    ) -> None:
        super().__init__(problem, seed, Follower("epsilon-greedy", epsilon=epsilon))


class MyopicDriver(Driver):
    """Tries a best direction under its own `discount`."""

    def __init__(
        self, problem: AssistedProblem, seed: int | None = None, *, discount: float = 0.5
    ) -> None:
        super().__init__(problem, seed, Follower("myopic", discount=discount))


class OverconfidentDriver(Driver):
    """Plans as if nothing slips."""

    def __init__(self, problem: AssistedProblem, seed: int | None = None) -> None:
        super().__init__(problem, seed, Follower("overconfident"))


class LossAverseDriver(Driver):
    """Plans with negative values multiplied by `factor`."""

    def __init__(
        self, problem: AssistedProblem, seed: int | None = None, *, factor: float = 5.0
    ) -> None:
        super().__init__(problem, seed, Follower("loss-averse", factor=factor))
