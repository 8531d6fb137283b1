"""The truth behind a strategic click-bandit (Model 14)."""

from typing import Any

from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.clicks.utilities import Utility
from counterplay.core.frozen import Frozen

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

    def __init__(
        self, means: ArrayLike, click_rates: ArrayLike | None = None, utility: Utility | None = None
    ) -> None:
        means, utility = checks.array("means", means, (None,), 0, 1), utility or Utility()
        checks.integer("the number of means", len(means), 2, MAX_VENDORS)
        self._set(means=means, utility=utility, best=float(utility.best_value(means).max()))
        self._price(utility.desired_rate(means) if click_rates is None else click_rates)

    def with_rates(self, click_rates: ArrayLike) -> "Catalogue":
        """The same arms at other click rates."""
        other = Catalogue.__new__(Catalogue)
        other._set(**vars(self))
        other._price(click_rates)
        return other

    def _price(self, click_rates: ArrayLike) -> None:
        rates = checks.array("click_rates", click_rates, (None,), 0, 1)
        if len(rates) != len(self.means):
            raise ValueError(
                f"click_rates has {len(rates)} entries, but means has {len(self.means)}"
            )
        self._set(click_rates=rates, utilities=self.utility(rates, self.means))

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `ClickBandit-v0` these arms and this utility."""
        arms = {"means": self.means.copy(), "click_rates": self.click_rates.copy()}
        return arms | self.utility.arguments()
