"""The Python face of a mechanism, and those that only draw lots: `random` and the two oracles."""

from typing import Any, NamedTuple

import numpy as np

from counterplay.agents.base import KernelAgent
from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.clicks.catalogue import Catalogue
from counterplay.core.clicks.problems import ClickProblem
from counterplay.core.jit import lean_kernel
from counterplay.core.streams import Words, agent_words, below

Outcome = tuple[float, float]  # the click, and the reward after it


class Mechanism(KernelAgent):
    """Shows an arm, and is told the click and the reward."""

    problem: ClickProblem

    def act(self, observation: Any = None) -> int:
        """The arm to show."""
        return self.learner.act(self.t)

    def observe(self, action: Any, reward: float | None, observation: Any) -> None:
        """Learn from `observation`, `[click, reward]`. The platform's own reward is hidden."""
        arm = checks.index("action", action, self.problem.arms)
        self.learner.observe(self.t, arm, self.problem.outcome(observation))
        self.t += 1


class Lottery(NamedTuple):
    """Shows one of some arms, uniformly."""

    arms: Integers
    rng: Words

    @lean_kernel
    def act(self, t: int) -> int:
        """Draw an arm."""
        return self.arms[below(self.rng, len(self.arms))]

    @lean_kernel
    def observe(self, t: int, arm: int, outcome: Outcome) -> None:
        """Learn nothing."""


def _lottery(allowed: Any, seed: int | None) -> Lottery:
    return Lottery(np.flatnonzero(allowed).copy(), agent_words(seed))


class RandomMechanism(Mechanism):
    """Shows uniformly random arms."""

    def __init__(self, problem: ClickProblem, seed: int | None = None) -> None:
        super().__init__(problem, _lottery(np.ones(problem.arms), seed))


class MuOracle(Mechanism):
    """The μ-oracle of Proposition V.4.1: it shows the arm with the highest mean reward."""

    def __init__(self, problem: ClickProblem, seed: int | None, instance: Catalogue) -> None:
        super().__init__(problem, _lottery(instance.means == instance.means.max(), seed))


class SMuOracle(Mechanism):
    """The (s, μ)-oracle: it shows the arm with the highest utility, and of equals the higher μ."""

    def __init__(self, problem: ClickProblem, seed: int | None, instance: Catalogue) -> None:
        means = np.where(instance.utilities >= instance.utilities.max() - 1e-12, instance.means, -1)
        super().__init__(problem, _lottery(means == means.max(), seed))
