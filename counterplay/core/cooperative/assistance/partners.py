"""The kinds of follower that a leader may be given."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.cooperative.followers import MODELS, Follower, FollowerModel
from counterplay.storage.secrets import keyword_literals

PARTNERS = {
    "train": (
        "boltzmann(beta=30)",
        "boltzmann(beta=10)",
        "epsilon-greedy(epsilon=0.3)",
        "myopic(discount=0.5)",
    ),
    "test": ("boltzmann(beta=3)", "overconfident", "loss-averse(factor=5)", "fickle(rate=0.05)"),
}
MAX_PARTNERS = 1_000
MAX_DISCOUNT = 0.999  # of any planner here, whose sweeps grow as 1 / (1 − γ)

# `"train"`, `"test"`, `"fickle(rate=…)"`, whatever `Follower` takes, or a list of these.
Partners: TypeAlias = "FollowerModel | Sequence[FollowerModel]"


@dataclass(frozen=True)
class Partner:
    """A kind of follower, who plans as if the door that it wants will be open.

    Attributes:
        name: The name under which it was given.
        follower: Its policy, for the values in force.
        rate: The chance that the values are permuted anew after a step. Only `fickle` has one.
    """

    name: str
    follower: Follower
    rate: float = 0.0

    @classmethod
    def of(cls, given: FollowerModel) -> "Partner":
        """Read a name such as `"fickle(rate=0.1)"`, or take any other model of `Follower`."""
        if isinstance(given, Follower):
            return cls(repr(given), Follower(given))
        if not isinstance(given, str):
            return cls(getattr(given, "__name__", type(given).__name__), Follower(given))
        name, bracket, rest = given.partition("(")
        if checks.choice("partner", name.strip(), [*MODELS, "fickle"]) != "fickle":
            return cls(given, Follower(given))
        if (parameters := keyword_literals(bracket + rest)) is None:
            raise ValueError(f"partner must be like fickle(rate=0.05), got {checks.shown(given)}")
        checks.arguments("fickle", parameters, ["rate"])
        return cls(given, Follower(), checks.number("rate", parameters.get("rate", 0.05), 0, 1))

    def __post_init__(self) -> None:
        if self.follower.model == "myopic":
            checks.discount(self.follower.discount, MAX_DISCOUNT)

    @property
    def is_built_in(self) -> bool:
        """Whether `traits` tell its policy, so that a kernel can work it out."""
        return isinstance(self.follower.model, str)

    def traits(self, slip: float, discount: float) -> Floats:
        """The slip and the discount that it plans with, its factor on losses, β, ε and `rate`."""
        follower, model = self.follower, self.follower.model
        return np.array(
            [
                0.0 if model == "overconfident" else slip,
                follower.discount if model == "myopic" else discount,
                follower.factor if model == "loss-averse" else 1.0,
                follower.beta if model == "boltzmann" else math.inf,
                follower.epsilon if model == "epsilon-greedy" else 0.0,
                self.rate,
            ]
        )


def partners_of(argument: str, given: Partners) -> tuple[Partner, ...]:
    """The kinds that an argument lists. In a list, `"train"` and `"test"` stand for their four."""
    listed = list(given) if isinstance(given, list | tuple) else [given]
    if not 0 < len(listed) <= MAX_PARTNERS:
        raise ValueError(f"{argument} must list 1 to {MAX_PARTNERS:,} kinds, got {len(listed):,}")
    groups = (PARTNERS.get(each, [each]) if isinstance(each, str) else [each] for each in listed)
    try:
        return tuple(Partner.of(each) for group in groups for each in group)  # type: ignore[arg-type]
    except ValueError as error:
        raise ValueError(
            f"{argument} takes 'train', 'test' or kinds of follower: {error}"
        ) from None
