"""What the platform and a vendor are told."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.clicks.catalogue import MAX_VENDORS
from counterplay.core.clicks.utilities import Utility
from counterplay.core.problems import Problem

_PENALISED = Utility()


@dataclass(frozen=True)
class ClickProblem(Problem):
    """Show an arm, and see whether it is clicked and, if so, its reward: `[click, reward]`.

    The platform knows its own `utility`, but neither the rates nor the means.
    """

    kind = "click"
    reward_hidden = True
    secrets = ("means", "click_rates", "utilities")

    arms: int
    utility: Utility = field(default_factory=Utility)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("arms", 2, MAX_VENDORS)

    def outcome(self, observation: ArrayLike) -> tuple[float, float]:
        """Validate the click and the reward, with which an observation starts."""
        try:
            entries: Any = observation  # whatever cannot be indexed is refused below
            click, reward = float(entries[0]), float(entries[1])
        except (LookupError, TypeError, ValueError):
            click = reward = np.nan
        if not (click == 0 or (click == 1 and 0 <= reward <= 1)):
            raise ValueError(
                "observation must be a click, 0 or 1, and a reward from 0 to 1, "
                f"got {checks.shown(observation)}"
            )
        return click, reward if click else 0.0


@dataclass(frozen=True)
class VendorProblem(Problem):
    """Choose a click rate for each epoch, and be paid the clicks. The horizon counts epochs.

    An observation starts with the vendor's own mean reward. It is told no other's mean or rate.

    Attributes:
        vendor: Its own arm.
        rounds: The platform's, in an epoch.
        utility: The platform's.
        mechanism: What the platform has committed to (Model 14), named as for `make_agent`. None
            where the platform is a player.
    """

    kind = "vendor"
    has_regret = False
    secrets = ClickProblem.secrets

    vendor: int = 0
    rounds: int = 50_000
    utility: Utility = _PENALISED
    mechanism: Any = None
