"""What dueling agents share: their Python face, and the tally of wins."""

import math
from typing import Any, NamedTuple

import numpy as np

from counterplay.agents.base import KernelAgent
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.dueling.problems import DuelProblem
from counterplay.core.jit import lean_kernel
from counterplay.core.streams import Words, agent_words, below

Pair = tuple[int, int]


class DuelAgent(KernelAgent):
    """Chooses two arms, and is told whether the first won."""

    problem: DuelProblem

    def act(self, observation: Any = None) -> Integers:
        """The two arms to compare next."""
        return np.array(self.learner.act(self.t))

    def observe(self, action: Any, reward: float | None, observation: Any) -> None:
        """Learn the outcome of a duel: `observation` is 1 if its first arm won, and else 0.

        Of a vector of statistics, only the first entry is read.
        """
        self.learner.observe(self.t, self.problem.pair(action), _outcome(observation))
        self.t += 1

    def recommend(self) -> int:
        """The arm that now looks best."""
        return self.learner.recommend()


def _outcome(observation: Any) -> int:
    if isinstance(observation, np.ndarray) and observation.ndim == 1 and observation.size:
        observation = observation[0]
    if isinstance(observation, np.bool_ | np.floating | float) and observation in (0, 1):
        return int(observation)
    return checks.index("the outcome of a duel", observation, 2)


@lean_kernel
def evidence_against(wins: float, losses: float) -> float:
    """n·(1/2 − p)², for an arm that has won a share p < 1/2 of n duels, and else −1.

    The upper bound p + √(α ln t / n) lies below 1/2 exactly when this exceeds α ln t. It changes
    only when the pair meets, so no round needs a matrix of bounds.
    """
    return (losses - wins) ** 2 / (4 * (wins + losses)) if losses > wins else -1.0


@lean_kernel
def empirical_winner(wins: Floats) -> int:
    """The arm that leads the most others in `wins[a, b]`; among equals, by its closest contest."""
    winner, top = 0, (-1.0, 0.0)
    for arm in range(len(wins)):
        leads, closest = 0.0, math.inf
        for other in range(len(wins)):
            if other != arm:
                lead = wins[arm, other] - wins[other, arm]
                leads += (np.sign(lead) + 1) / 2
                closest = min(closest, lead / math.sqrt(wins[arm, other] + wins[other, arm] + 1))
        if (leads, closest) > top:
            winner, top = arm, (leads, closest)
    return winner


class UniformDuels(NamedTuple):
    """The learner behind `RandomDuels`."""

    wins: Floats
    rng: Words

    @lean_kernel
    def act(self, t: int) -> Pair:
        """Two independent arms."""
        return below(self.rng, len(self.wins)), below(self.rng, len(self.wins))

    @lean_kernel
    def observe(self, t: int, pair: Pair, outcome: int) -> None:
        """Count the win."""
        self.wins[pair[1 - outcome], pair[outcome]] += 1

    def recommend(self) -> int:
        """The empirical Copeland winner."""
        return empirical_winner(self.wins)


class RandomDuels(DuelAgent):
    """Compares uniformly random pairs, and recommends the arm that has done best in them."""

    def __init__(self, problem: DuelProblem, seed: int | None = None) -> None:
        rng = agent_words(seed)
        super().__init__(problem, UniformDuels(np.zeros((problem.arms, problem.arms)), rng))
