"""Nature's side of the minimax-Bayes game."""

import weakref

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Floats
from counterplay.core.minimax.finite.sets import MDPSet, NatureProblem
from counterplay.core.minimax.finite.solvers import solve_minimax

# A seat's agent may be built anew for each episode, on the same set.
_PRIORS: "weakref.WeakKeyDictionary[MDPSet, Floats]" = weakref.WeakKeyDictionary()


class WorstCase:
    """Plays the worst `prior`, under which no agent has less regret than the minimax value."""

    def __init__(self, problem: NatureProblem, seed: int | None = None) -> None:
        if problem.mdps not in _PRIORS:
            _PRIORS[problem.mdps] = solve_minimax(problem.mdps).prior
        self.prior = _PRIORS[problem.mdps].clip(0, 1)

    def act(self, observation: object = None) -> NDArray[np.float32]:
        """The prior."""
        return self.prior.astype(np.float32)

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        """Learn nothing."""

    def reset(self) -> None:
        """There is nothing to forget."""
