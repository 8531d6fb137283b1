"""Discounted Bernoulli bandits whose means are drawn from Beta priors (section IV.6.1)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.bandits.problems import BanditProblem
from counterplay.core.checks import Floats

MAX_BETA_ARMS = 100
PARAMETER_RANGE = (1e-3, 1e6)  # of a Beta prior's a and b
NEGLIGIBLE = 1e-6


def beta_priors(prior: ArrayLike, arms: int | None = None, name: str = "prior") -> Floats:
    """`[arm, (a, b)]`, from that or from one pair for all `arms`, which are 2 by default."""
    if arms is not None:
        arms = checks.integer("arms", arms, 2, MAX_BETA_ARMS)
    pairs = checks.array(name, prior, None, *PARAMETER_RANGE)
    if pairs.shape == (2,):
        return np.tile(pairs, (arms or 2, 1))
    if pairs.shape[1:] != (2,):
        raise ValueError(f"{name} must be a pair (a, b), or one an arm, got {checks.shown(prior)}")
    checks.integer(f"the number of arms in {name}", len(pairs), 2, MAX_BETA_ARMS)
    if arms not in (None, len(pairs)):
        raise ValueError(f"{name} must have a pair for each of {arms} arms, got {len(pairs)}")
    return pairs


def effective_horizon(discount: float, tolerance: float = NEGLIGIBLE) -> int:
    """The fewest steps T after which all that can be earned, γ^T / (1 − γ), is in `tolerance`."""
    if discount == 0:
        return 1
    return max(1, math.ceil(math.log(tolerance * (1 - discount)) / math.log(discount)))


@dataclass(frozen=True, kw_only=True)
class BetaBanditProblem(BanditProblem):
    """Earn the most discounted reward from Bernoulli arms drawn from known priors.

    Attributes:
        prior: A pair (a, b) for each arm. One pair stands for all.
        discount: γ.
    """

    kind = "beta-bandit"

    prior: ArrayLike
    discount: float

    def __post_init__(self) -> None:
        super().__post_init__()
        pairs = beta_priors(self.prior, self.arms).tolist()
        object.__setattr__(self, "prior", tuple(map(tuple, pairs)))
        object.__setattr__(self, "discount", checks.discount(self.discount))
        if self.reward_range != (0, 1):
            raise ValueError(f"reward_range must be (0, 1), with no noise, got {self.reward_range}")

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `BetaBernoulliBandit-v0` this problem."""
        return {"prior": np.array(self.prior), "discount": self.discount, "horizon": self.horizon}
