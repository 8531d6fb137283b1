"""The Python face of a mechanism, and those that only draw lots: `random` and the two oracles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.base import KernelAgent, drawn_best
from counterplay.agents.clicks.slates import SlateOutcomes, TopSlots, copy_to
from counterplay.agents.recommenders import (
    HighestScore,
    Recommender,
    Silent,
)
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.clicks.catalogue import Catalogue
from counterplay.core.clicks.problems import ClickProblem, SlateProblem
from counterplay.core.clicks.slates import best_cascade
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import has_kernel, lean_kernel
from counterplay.kernels.draws import KernelStream, below
from counterplay.kernels.limits import Limit
from counterplay.kernels.methods import Algorithm

Outcome = tuple[float, float]  # the click, and the reward after it


class ClickOutcomes(NamedTuple):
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
    With the kernel `prioritise(t, priorities)`, which writes a number for each arm, it plays slates
    too: the arms with the highest fill the slots in order, and `observe` is called for each.

    Attributes:
        allows_for_position: Whether `observe` is spared the arms below a cascade's click.
    """

    problem: ClickProblem
    allows_for_position = True

    def __init__(self, problem: ClickProblem, algorithm: Algorithm) -> None:
        if isinstance(problem, SlateProblem):
            ties = HighestScore.of(problem.arms, self._keeper(algorithm)).rng
            algorithm = TopSlots.of(problem, algorithm, ties, self.allows_for_position)
        super().__init__(problem, algorithm)

    @property
    def rule(self) -> Any:
        """The algorithm as it was given, which for slates is a part of `algorithm`."""
        return self.algorithm.rule if isinstance(self.algorithm, TopSlots) else self.algorithm

    def act(self, observation: object = None) -> Any:
        """The arm to show, or an array with one for each slot."""
        action = self._act.call(self.t)
        return np.array(action) if type(action) is tuple else action

    def observe(self, action: Any, reward: float | None, observation: Any = None) -> None:
        """Learn from `observation`, `[click, reward]`. The platform's own reward is hidden."""
        problem = self.problem
        if isinstance(problem, SlateProblem):
            self._observe.call(self.t, problem.slate(action), (problem.outcomes(observation),))
        else:
            arm = checks.index("action", action, problem.arms)
            self._observe.call(self.t, arm, problem.outcome(observation))
        self.t += 1

    def recommend(self) -> int | None:
        """The arm that now looks best, or None for slates or if the algorithm does not say."""
        if not isinstance(found := self.recommender(), HighestScore):
            return None
        return drawn_best(self._kernel_scores(self.problem.arms), found)

    def recommender(self) -> Recommender:
        """The arm with the highest score."""
        if has_kernel(self.algorithm, "arm_score", "t", "arm"):
            return HighestScore.of(self.problem.arms, self._keeper(self.algorithm))
        return Silent()

    def checked_feedback(self, feedback: ArrayLike) -> Outcome | tuple[Floats]:
        """The click and the reward, or those of all slots."""
        if isinstance(self.problem, SlateProblem):
            return (self.problem.outcomes(feedback),)
        return self.problem.outcome(feedback)

    def feedback_limit(self) -> Limit:
        """A click, 0 or 1, and a reward up to that."""
        if isinstance(self.problem, SlateProblem):
            return SlateOutcomes(self.problem.slots, ClickOutcomes())
        return ClickOutcomes()

    def _keeper(self, rule: Any) -> object:
        """The part of an algorithm that has its `rng`."""
        return rule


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


class Preferred(NamedTuple):
    """Fills slates by priorities that never change."""

    priorities: Floats
    rng: KernelStream

    @lean_kernel
    def prioritise(self, t: int, priorities: Floats) -> None:
        """Always the same."""
        copy_to(priorities, self.priorities)

    @lean_kernel
    def observe(self, t: int, arm: int, outcome: Outcome) -> None:
        """Learn nothing."""


def _preferring(problem: ClickProblem, seed: int | None, priorities: Floats) -> Any:
    if isinstance(problem, SlateProblem):
        return Preferred(priorities.copy(), agent_stream(seed))
    return Lottery(np.flatnonzero(priorities == priorities.max()).copy(), agent_stream(seed))


class RandomMechanism(Mechanism):
    """Shows uniformly random arms."""

    def __init__(self, problem: ClickProblem, seed: int | None = None) -> None:
        super().__init__(problem, _preferring(problem, seed, np.ones(problem.arms)))


class MuOracle(Mechanism):
    """The μ-oracle of Proposition V.4.1: it shows the arms with the highest mean reward."""

    def __init__(self, problem: ClickProblem, seed: int | None, instance: Catalogue) -> None:
        super().__init__(problem, _preferring(problem, seed, instance.means))


class SMuOracle(Mechanism):
    """The (s, μ)-oracle: it shows the arms with the highest utility, and of equals the higher μ.

    In a cascade it shows the full slate with the highest utility.
    """

    def __init__(self, problem: ClickProblem, seed: int | None, instance: Catalogue) -> None:
        utilities, means = instance.utilities, instance.means
        if isinstance(problem, SlateProblem) and problem.clicks == "cascade":
            priorities = np.zeros(problem.arms)
            slate = best_cascade(instance.click_rates, utilities, problem.slots)
            priorities[slate] = np.arange(problem.slots, 0, -1)
        else:
            pairs = np.c_[_ranks(utilities, 1e-12), means]
            priorities = np.unique(pairs, axis=0, return_inverse=True)[1].ravel().astype(float)
        super().__init__(problem, _preferring(problem, seed, priorities))


def _ranks(values: Floats, gap: float) -> Integers:
    """Each value's rank from the lowest, which it shares with those within `gap` of it."""
    ordered = np.sort(values)
    return np.r_[0, np.diff(ordered) > gap].cumsum()[ordered.searchsorted(values)]
