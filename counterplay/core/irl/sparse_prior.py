"""A prior that expects most states to pay nothing."""

from dataclasses import dataclass

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.mdp import MAX_REWARD


@dataclass(frozen=True)
class SparsePrior:
    """Each reward is 0 with chance `zero_chance`, and else uniform from `low` to `high`."""

    low: float = -1.0
    high: float = 1.0
    zero_chance: float = 0.8

    def __post_init__(self) -> None:
        low = checks.number("low", self.low, -MAX_REWARD, 0)
        high = checks.number("high", self.high, 0, MAX_REWARD)
        if low == high:
            raise ValueError(f"low and high must differ, got {low:g} for both")
        checks.number("zero_chance", self.zero_chance, 0, 0.999999)

    def ppf(self, quantiles: Floats, /) -> Floats:
        """The inverse of the distribution function."""
        stretch = (self.high - self.low) / (1 - self.zero_chance)
        losses, gains = self.low + stretch * quantiles, self.high - stretch * (1 - quantiles)
        return np.minimum(losses, 0) + np.maximum(gains, 0)

    def pdf(self, values: Floats, /) -> Floats:
        """The density within the range, which is infinite at 0."""
        return np.where(values == 0, np.inf, (1 - self.zero_chance) / (self.high - self.low))
