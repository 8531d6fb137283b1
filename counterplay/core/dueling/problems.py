"""What a dueling agent and its adversary are told."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.problems import MAX_ARMS, Problem


@dataclass(frozen=True)
class DuelProblem(Problem):
    """Choose two arms, and see 1 if the first wins and 0 if it loses."""

    kind = "duel"
    reward_hidden = True
    secrets = ("matrices", "utilities")

    arms: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("arms", 2, MAX_ARMS)

    def pair(self, action: ArrayLike) -> tuple[int, int]:
        """Validate an action."""
        try:
            arms = action.tolist() if hasattr(action, "tolist") else action
            first, second = arms  # type: ignore[misc, str-unpack]
        except (TypeError, ValueError):
            raise ValueError(f"action must be a pair of arms, got {checks.shown(action)}") from None
        name = "an arm of the action"
        return checks.index(name, first, self.arms), checks.index(name, second, self.arms)


@dataclass(frozen=True, eq=False)
class AdversaryProblem(Problem):
    """Pick each round's preferences, and be paid the learner's regret.

    An observation holds the latest outcome, its two arms, the pick in force and the switches left.

    Attributes:
        matrices: `[choice, a, b]`, the menu.
        switches: How often the pick may change.
        regret: Which regret the learner has.
    """

    kind = "adversary"
    instance_known = True
    has_regret = False

    matrices: Floats
    switches: int
    regret: str = "condorcet"
