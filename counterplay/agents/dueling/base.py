"""What dueling agents share: their Python face, and the tally of wins."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.base import KernelAgent
from counterplay.agents.dueling.scoreboard import Scoreboard
from counterplay.agents.recommenders import OwnGuess, Recommender, Silent
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.dueling.problems import DuelProblem
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import Bound, has_kernel, lean_kernel
from counterplay.kernels.draws import KernelStream, below
from counterplay.kernels.limits import Index

Pair = tuple[int, int]


class DuelAgent(KernelAgent):
    """Chooses two arms, and is told whether the first won.

    The algorithm's kernels are `act(t) -> (first, second)` and `observe(t, pair, outcome)`, where
    the outcome is 1 if the first arm won. It may also have `recommend() -> arm`: as a kernel, or in
    plain Python, which is slower to score.

    Attributes:
        learns_from_any_pair: False if it must observe the pair that it drew. `Arena` needs True.
    """

    problem: DuelProblem
    learns_from_any_pair = True

    def act(self, observation: object = None) -> Integers:
        """The two arms to compare next."""
        return np.array(self._act.call(self.t))

    def observe(self, action: ArrayLike, reward: float | None, observation: object = None) -> None:
        """Learn the outcome of a duel: `observation` is 1 if its first arm won, and else 0.

        Of a vector of statistics, only the first entry is read.
        """
        self._observe.call(self.t, self.problem.pair(action), self.checked_feedback(observation))
        self.t += 1

    def recommend(self) -> int | None:
        """The arm that now looks best, or None if the algorithm does not say."""
        if not hasattr(self.algorithm, "recommend"):
            return None
        if not has_kernel(self.algorithm, "recommend"):
            return self.algorithm.recommend()
        self._bound_guess = self._bound_guess or Bound(self.algorithm, "recommend")
        return self._bound_guess.call()

    def recommender(self) -> Recommender | None:
        """The algorithm's own guess."""
        if has_kernel(self.algorithm, "recommend"):
            return OwnGuess(self.problem.arms)
        return None if hasattr(self.algorithm, "recommend") else Silent()

    def checked_feedback(self, feedback: object) -> int:
        """The outcome of a duel."""
        if isinstance(feedback, np.ndarray) and feedback.ndim == 1 and feedback.size:
            feedback = feedback[0]
        if isinstance(feedback, np.bool_ | np.floating | float) and feedback in (0, 1):
            return int(feedback)
        return checks.index("the outcome of a duel", feedback, 2)

    def feedback_limit(self) -> Index:
        """0 or 1."""
        return Index(2)


class ScheduledDuels(DuelAgent):
    """An agent that follows a schedule, and so learns only from the pair that it has just drawn."""

    learns_from_any_pair = False
    _drawn: Pair | None = None

    def act(self, observation: object = None) -> Integers:
        """The two arms to compare next."""
        self._drawn = self._act.call(self.t)
        return np.array(self._drawn)

    def observe(self, action: ArrayLike, reward: float | None, observation: object = None) -> None:
        """Learn the outcome of the duel that `act` last gave."""
        if (pair := self.problem.pair(action)) != self._drawn:
            raise ValueError(
                f"the pair {pair} is not the one that act() last gave, or its outcome is in "
                f"already: {type(self).__name__} learns only from its own schedule"
            )
        super().observe(action, reward, observation)
        self._drawn = None


def shuffled_pairs(arms: int, rng: np.random.Generator) -> Integers:
    """`[pair, 2]`, every pair of two arms once, in random order."""
    return rng.permutation(arms)[rng.permutation(np.column_stack(np.triu_indices(arms, 1)))]


def log_inverse(failure: float | None, default: float) -> float:
    """ln(1/δ), for the option `failure`."""
    return -math.log(default if failure is None else checks.number("failure", failure, 1e-300, 0.5))


@lean_kernel
def upper_bound(wins: Floats, arm: int, other: int, level: float) -> float:
    """The arm's share of their n duels, + √(level / n): 2 before any, and 1/2 against itself."""
    duels = wins[arm, other] + wins[other, arm]
    if arm == other:
        return 0.5
    return wins[arm, other] / duels + math.sqrt(level / duels) if duels else 2.0


@lean_kernel
def evidence_against(wins: float, losses: float) -> float:
    """n·(1/2 − p)², for an arm that has won a share p < 1/2 of n duels, and else −1.

    The upper bound p + √(α ln t / n) lies below 1/2 exactly when this exceeds α ln t. It changes
    only when the pair meets, so no round needs a matrix of bounds.
    """
    return (losses - wins) ** 2 / (4 * (wins + losses)) if losses > wins else -1.0


class UniformDuels(NamedTuple):
    """The state of `RandomDuels`."""

    wins: Floats
    rng: KernelStream
    records: Floats  # see `Scoreboard`

    @lean_kernel
    def act(self, t: int) -> Pair:
        """Two independent arms."""
        return below(self.rng, len(self.wins)), below(self.rng, len(self.wins))

    @lean_kernel
    def observe(self, t: int, pair: Pair, outcome: int) -> None:
        """Count the win."""
        Scoreboard(self.wins, self.records).add(pair[1 - outcome], pair[outcome], 1)

    @lean_kernel
    def recommend(self) -> int:
        """The empirical Copeland winner."""
        return Scoreboard(self.wins, self.records).leader(self.rng)


class RandomDuels(DuelAgent):
    """Compares uniformly random pairs, and recommends the arm that has done best in them."""

    def __init__(self, problem: DuelProblem, seed: int | None = None) -> None:
        wins, records = Scoreboard.empty(problem.arms)
        super().__init__(problem, UniformDuels(wins, agent_stream(seed), records))
