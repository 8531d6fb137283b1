"""What an audit finds."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from counterplay.analysis.clicks.vendors import Deviation
from counterplay.analysis.clicks.verdicts import ROBUST, UNDECIDED, Finding, Rule
from counterplay.core.checks import Floats
from counterplay.evaluation.statistics import Estimate
from counterplay.markets.clicks.market import Epoch, Market

_PROFILE_COLUMNS = ("gain", "gain_error", "equilibrium", "regret", "low", "high")
_NO_RULE = Rule(np.nan, np.nan, 0)


@dataclass(frozen=True)
class Profile:
    """Where the vendors ended from one start.

    Attributes:
        history: The epochs on the way.
        deviations: The best that each vendor can still do alone. One that is not searched stays.
        regret: The platform's strategic regret there (equation V.2), with its 95% interval.
        is_equilibrium: Whether no vendor was shown, by two standard errors, to gain more than the
            audit's tolerance of its own clicks.
        mean: The mean epoch there.
    """

    start: ArrayLike
    history: list[Epoch]
    deviations: list[Deviation]
    regret: Estimate
    is_equilibrium: bool
    mean: Epoch | None = None

    @property
    def rates(self) -> Floats:
        """The last rates."""
        return self.history[-1].rates

    @property
    def epsilon(self) -> Deviation:
        """The deviation with the largest gain, which is the ε of Definition E.1.2."""
        return self.deviations[self.restless]

    @property
    def restless(self) -> int:
        """The vendor who gains most by deviating."""
        return int(np.argmax([deviation.gain for deviation in self.deviations]))


@dataclass(frozen=True)
class Audit:
    """The verdict, the figures behind it, and a `Profile` for each start that was reached.

    Attributes:
        tolerance: The gain, in clicks, that a vendor with a click in every round would overlook.
        settings: The arguments that repeat the audit.
        rule: The audit's `threshold`, `tolerance` and `searched`.
        finding, reference: What lies do to the mechanism, and to UCB-S on the same catalogue.
        is_complete: False if the budget ended first.
        rounds, reference_rounds: Those that the two have played for this result.
        periods: With adaptive vendors, those of one run in which all of them play.
    """

    market: Market
    profiles: list[Profile]
    tolerance: float
    settings: dict[str, object]
    rule: Rule = _NO_RULE
    finding: Finding = field(default_factory=lambda: Finding("the mechanism"))
    reference: Finding | None = None
    is_complete: bool = True
    rounds: int = 0
    reference_rounds: int = 0
    periods: list[Epoch] = field(default_factory=list, repr=False)
    _go_on: Callable[[float | None], "Audit"] | None = field(default=None, repr=False)

    @property
    def verdict(self) -> str:
        """`"gameable"`, `"robust"` or `"undecided"`. Only a complete audit is robust."""
        found = self.finding.verdict
        return UNDECIDED if found == ROBUST and not self.is_complete else found

    @property
    def best(self) -> Profile | None:
        """The equilibrium with the least regret, which estimates the weak strategic regret."""
        return next(iter(self._equilibria()), None)

    @property
    def worst(self) -> Profile | None:
        """The one with the most, which estimates the strong strategic regret."""
        return next(reversed(self._equilibria()), None)

    def resume(self, budget: float | None = None) -> "Audit":
        """Go on for that many seconds, or to the end. No epoch is played again."""
        return self if self.is_complete or self._go_on is None else self._go_on(budget)

    def summary(self) -> pd.DataFrame:
        """A row a start: the rates, ε with its standard error, and the regret with its interval."""
        names = self.market.catalogue.names or range(len(self.market.catalogue.means))
        rows = [
            [str(each.start), *each.rates, *each.epsilon[1:3], each.is_equilibrium, *each.regret]
            for each in self.profiles
        ]
        return pd.DataFrame(
            rows, columns=["start", *(f"rate_{n}" for n in names), *_PROFILE_COLUMNS]
        )

    def vendors(self) -> pd.DataFrame:
        """A row a vendor: its rates, its clicks when all are honest and when all lie, and its gain.

        The gain is that of lying alone, as a share of its own clicks, with a 95% interval. It is
        NaN for a vendor that was not searched.
        """
        arms, finding = self.market.catalogue, self.finding
        unknown = np.full(len(arms.means), np.nan)
        honest, gamed = (
            epoch or Epoch(unknown, unknown, unknown, np.nan)
            for epoch in (finding.honest, finding.gamed)
        )
        gains, rates = np.full((3, len(unknown)), np.nan), gamed.rates.copy()
        for vendor, lie in finding.lies.items():
            gains[:, vendor] = lie.gain
            rates[vendor] = rates[vendor] if finding.gamed else lie.rate
        return pd.DataFrame(
            {
                "vendor": arms.labels,
                "mean": arms.means,
                "desired_rate": self.market.profile("desired"),
                "present_rate": arms.click_rates,
                "gamed_rate": rates,
                "honest_clicks": honest.clicks,
                "gamed_clicks": gamed.clicks,
                **dict(zip(("gain", "low", "high"), gains, strict=True)),
            }
        )

    def _equilibria(self) -> list[Profile]:
        found = (profile for profile in self.profiles if profile.is_equilibrium)
        return sorted(found, key=lambda profile: profile.regret.mean)
