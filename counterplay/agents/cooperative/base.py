"""What the learning leaders share."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.problems import CommitmentProblem
from counterplay.core.streams import Purpose, stream


class Leader:
    """Commits at random first, and then to whatever its estimate of the reward calls for.

    Attributes:
        rewards: `[s]`, the present estimate.
        commitment: `[s]`, the best commitment under it.
    """

    def __init__(self, problem: CommitmentProblem, seed: int | None) -> None:
        self.dynamics, self.rng = problem.dynamics, stream(seed, Purpose.AGENT)
        states, actions, _ = self.dynamics.shape
        self.rewards: Floats = np.full(states, 1 / states)
        self.commitment: Integers = self.rng.integers(actions, size=states)

    def act(self, observation: object = None) -> Integers:
        """The next commitment."""
        return self.commitment.copy()

    def recommend(self) -> Integers:
        """The commitment that now looks best."""
        return self.commitment.copy()

    def _table(self, observation: ArrayLike) -> Floats:
        """Validate a response, flat or not, and return it as `[s, b]`."""
        table, shape = checks.array("observation", observation, low=0), self.dynamics.shape[::2]
        if table.shape not in (shape, (shape[0] * shape[1],)):
            raise ValueError(f"observation must be a table {shape}, flat or not, got {table.shape}")
        return table.reshape(shape)
