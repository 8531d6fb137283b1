"""The Python face of a mechanism, and those that only draw lots: `random` and the two oracles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.base import KernelAgent, drawn_best
from counterplay.agents.recommenders import (
    HighestScore,
    Recommender,
    Silent,
)
from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.clicks.catalogue import Catalogue
from counterplay.core.clicks.problems import ClickProblem
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import has_kernel, lean_kernel
from counterplay.kernels.draws import KernelStream, below

Outcome = tuple[float, float]  # the click, and the reward after it


class Outcomes(NamedTuple):
    """The outcomes of showing an arm."""

    highest: float = 1.0

    @lean_kernel
    def allows(self, outcome: Outcome) -> bool:
        """Whether it is one."""
        click, reward = outcome
        return (
            (click * click == click) & (reward >= 0) & (reward <= click * self.highest)
        )  # no branch


class Mechanism(KernelAgent):
    """Shows an arm, and is told the click and the reward.

    The algorithm's kernels are `act(t) -> arm` and `observe(t, arm, (click, reward))`. It may also
    have the kernel `arm_score(t, arm)`, which after t rounds is highest for the arm to recommend.
    """

    problem: ClickProblem

    def act(self, observation: object = None) -> int:
        """The arm to show."""
        return self._act.call(self.t)

    def observe(self, action: int, reward: float | None, observation: Any = None) -> None:
        """Learn from `observation`, `[click, reward]`. The platform's own reward is hidden."""
        arm = checks.index("action", action, self.problem.arms)
        self._observe.call(self.t, arm, self.problem.outcome(observation))
        self.t += 1

    def recommend(self) -> int | None:
        """The arm that now looks best, or None if the algorithm does not say."""
        if not isinstance(found := self.recommender(), HighestScore):
            return None
        return drawn_best(self._kernel_scores(self.problem.arms), found)

    def recommender(self) -> Recommender:
        """The arm with the highest score."""
        if has_kernel(self.algorithm, "arm_score", "t", "arm"):
            return HighestScore.of(self.problem.arms, self.algorithm)
        return Silent()

    def checked_feedback(self, feedback: ArrayLike) -> Outcome:
        """The click and the reward."""
        return self.problem.outcome(feedback)

    def feedback_limit(self) -> Outcomes:
        """A click, 0 or 1, and a reward up to that."""
        return Outcomes()


class Lottery(NamedTuple):
    """Shows one of some arms, uniformly."""

    arms: Integers
    rng: KernelStream

    @lean_kernel
    def act(self, t: int) -> int:
        """Draw an arm."""
        return self.arms[below(self.rng, len(self.arms))]

    @lean_kernel
    def observe(self, t: int, arm: int, outcome: Outcome) -> None:
        """Learn nothing."""


def _lottery(allowed: np.ndarray, seed: int | None) -> Lottery:
    return Lottery(np.flatnonzero(allowed).copy(), agent_stream(seed))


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
