"""The strategic click-bandit (Model 14): its truth, and what the platform and a vendor are told."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.frozen import Frozen
from counterplay.core.problems import Problem
from counterplay.core.utilities import Utility

MAX_VENDORS = 10_000


class Catalogue(Frozen):
    """The arms of a click-bandit.

    Args:
        means: μ, each arm's mean reward after a click.
        click_rates: s, each arm's chance of a click when shown. By default the desired ones.

    Attributes:
        utilities: u(s, μ) of each arm.
        best: u(s*, μ*), from which regret is measured (equation V.2).
    """

    means: Floats
    click_rates: Floats
    utility: Utility
    utilities: Floats
    best: float

    def __init__(self, means: Any, click_rates: Any = None, utility: Utility | None = None) -> None:
        means, utility = checks.array("means", means, (None,), 0, 1), utility or Utility()
        checks.integer("the number of means", len(means), 2, MAX_VENDORS)
        self._set(means=means, utility=utility, best=float(utility.best_value(means).max()))
        self._price(utility.desired_rate(means) if click_rates is None else click_rates)

    def with_rates(self, click_rates: Any) -> "Catalogue":
        """The same arms at other click rates."""
        other = Catalogue.__new__(Catalogue)
        other._set(**vars(self))
        other._price(click_rates)
        return other

    def _price(self, click_rates: Any) -> None:
        rates = checks.array("click_rates", click_rates, (None,), 0, 1)
        if len(rates) != len(self.means):
            raise ValueError(
                f"click_rates has {len(rates)} entries, but means has {len(self.means)}"
            )
        self._set(click_rates=rates, utilities=self.utility(rates, self.means))

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `ClickBandit-v0` these arms."""
        return {"means": self.means.copy(), "click_rates": self.click_rates.copy()}


@dataclass(frozen=True)
class ClickProblem(Problem):
    """Show an arm, and see whether it is clicked and, if so, its reward: `[click, reward]`.

    The platform knows its own `utility`, but neither the rates nor the means.
    """

    kind = "click"
    reward_hidden = True

    arms: int
    utility: Utility = field(default_factory=Utility)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("arms", 2, MAX_VENDORS)

    def outcome(self, observation: Any) -> tuple[float, float]:
        """Validate the click and the reward, with which an observation starts."""
        try:
            click, reward = float(observation[0]), float(observation[1])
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
    """Choose a click rate for each epoch, and be paid the clicks. The horizon counts epochs."""

    kind = "vendor"
    has_regret = False
