"""What the two players of an assistance game are told."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from numpy.typing import ArrayLike

from counterplay.core.cooperative.assistance.rules import Rules
from counterplay.core.problems import Problem


class Sight(NamedTuple):
    """What an observation says, whatever its form. A cell is `size·row + column`.

    Attributes:
        cart: The cart's cell.
        prizes: The cells of the untaken prizes.
        tried: The direction that the follower tried in the latest step, or None before the first.
        values: The value of each of `prizes`, which only the follower is shown.
    """

    cart: int
    prizes: tuple[int, ...]
    tried: int | None
    values: tuple[float, ...] = ()


class Reader(Protocol):
    """Knows one form of observation."""

    def read(self, observation: ArrayLike) -> Sight:
        """What an observation says."""


@dataclass(frozen=True)
class AssistanceProblem(Problem):
    """Open doors for a follower of an unknown kind, without knowing which prize has which value.

    The problem is the same for every level: the layout is in the observations.

    Attributes:
        rules: The size, the set of values, the slip and the discount.
        view: `view.read(observation)` gives the `Sight`.
    """

    kind = "assistance"
    reward_hidden = True
    secrets = ("word",)

    rules: Rules
    view: Reader


@dataclass(frozen=True)
class AssistedProblem(Problem):
    """Drive the cart, seeing the values, while the leader opens doors. The fields are the same."""

    kind = "assisted"
    rewards_known = instance_known = True

    rules: Rules
    view: Reader
