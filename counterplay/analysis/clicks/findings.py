"""What an audit finds."""

from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike

from counterplay.analysis.clicks.vendors import Deviation
from counterplay.core.checks import Floats
from counterplay.evaluation.statistics import Estimate
from counterplay.markets.clicks.market import Epoch, Market


@dataclass(frozen=True)
class Profile:
    """Where the vendors ended from one start.

    Attributes:
        history: The epochs on the way.
        deviations: The best that each vendor can still do alone.
        regret: The platform's strategic regret there (equation V.2), with its 95% interval.
        is_equilibrium: Whether no vendor was found to gain more than the audit's tolerance.
    """

    start: ArrayLike
    history: list[Epoch]
    deviations: list[Deviation]
    regret: Estimate
    is_equilibrium: bool

    @property
    def rates(self) -> Floats:
        """The last rates."""
        return self.history[-1].rates

    @property
    def epsilon(self) -> Deviation:
        """The deviation with the largest gain, which is the ε of Definition E.1.2."""
        return max(self.deviations, key=lambda deviation: deviation.gain)


@dataclass(frozen=True)
class Audit:
    """The answers: one `Profile` for each start.

    Attributes:
        tolerance: The gain, in clicks, up to which a profile counts as an equilibrium.
        settings: The arguments that repeat the audit.
    """

    market: Market
    profiles: list[Profile]
    tolerance: float
    settings: dict[str, object]

    @property
    def best(self) -> Profile | None:
        """The equilibrium with the least regret, which estimates the weak strategic regret."""
        return next(iter(self._equilibria()), None)

    @property
    def worst(self) -> Profile | None:
        """The one with the most, which estimates the strong strategic regret."""
        return next(reversed(self._equilibria()), None)

    def summary(self) -> pd.DataFrame:
        """A row a start: the rates, ε with its standard error, and the regret with its interval."""
        return pd.DataFrame(
            {
                "start": str(profile.start),
                **{f"rate_{vendor}": rate for vendor, rate in enumerate(profile.rates)},
                "gain": profile.epsilon.gain,
                "gain_error": profile.epsilon.error,
                "equilibrium": profile.is_equilibrium,
                **dict(zip(("regret", "low", "high"), profile.regret, strict=True)),
            }
            for profile in self.profiles
        )

    def _equilibria(self) -> list[Profile]:
        found = (profile for profile in self.profiles if profile.is_equilibrium)
        return sorted(found, key=lambda profile: profile.regret.mean)
