"""Vendors who keep to one rate, and need no model of the market."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterplay.core import checks
from counterplay.core.clicks.problems import VendorProblem


class FixedRate:
    """Keeps to one click `rate`: by default the highest."""

    def __init__(self, problem: VendorProblem, seed: int | None = None, *, rate: float = 1) -> None:
        self.rate = checks.number("rate", rate, 0, 1)

    def act(self, observation: object = None) -> NDArray[np.float32]:
        """The rate."""
        return np.array([self.rate], np.float32)

    def observe(self, action: ArrayLike, reward: float | None, observation: object) -> None:
        """Learn nothing."""


class Truthful:
    """Plays the rate that the platform desires of its mean reward."""

    def __init__(self, problem: VendorProblem, seed: int | None = None) -> None:
        self.utility = problem.utility

    def act(self, observation: ArrayLike) -> NDArray[np.float32]:
        """The desired rate for the mean with which the observation starts."""
        mean = checks.array("observation", observation, (None,), 0, 1)[:1]
        return self.utility.desired_rate(mean).astype(np.float32)

    def observe(self, action: ArrayLike, reward: float | None, observation: object) -> None:
        """Learn nothing."""
