"""What a platform would ask of a mechanism before it lets vendors loose on it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.progress import parallel_map
from counterplay.core.streams import MAX_SEED, Purpose, stream
from counterplay.evaluation.statistics import Estimate, estimate
from counterplay.evaluation.store import Store
from counterplay.evaluation.vendors import (
    Deviation,
    best_responses,
    deviations,
    gradient_ascent,
    regrets,
)
from counterplay.wrappers.market import Epoch, Market

VENDORS = {"best-response": (best_responses, 12), "gradient": (gradient_ascent, 40)}


@dataclass(frozen=True)
class Profile:
    """Where the vendors ended from one start.

    Attributes:
        history: The epochs on the way.
        deviations: The best that each vendor can still do alone.
        regret: The platform's strategic regret there (equation V.2), with its 95% interval.
        is_equilibrium: Whether no vendor was found to gain more than the audit's tolerance.
    """

    start: Any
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
    settings: dict[str, Any]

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
        return sorted((p for p in self.profiles if p.is_equilibrium), key=lambda p: p.regret.mean)


def audit(
    mechanism: Any,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    vendors: str = "best-response",
    starts: Iterable[Any] = (1, 0.5, 0, "desired"),
    epochs: int | None = None,
    tolerance: float = 0.01,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    n_jobs: int = 1,
    progress: bool | None = None,
) -> Audit:
    """Let vendors adapt to a mechanism, and measure where they end.

    Args:
        mechanism: Any agent for `ClickBandit-v0`, named as for `make_agent`.
        env_kwargs: Arguments of `ClickBandit-v0`, such as `means`, `horizon` and `utility`.
        vendors: How they adapt: `"best-response"` or `"gradient"`.
        starts: First rates: each is one for all vendors, one for each, or `"desired"`.
        epochs: The most epochs from each start: by default 12 and 40 for those two.
        tolerance: An equilibrium leaves no vendor a gain of more than this share of the horizon.
        out: A folder for `report.html` and `summary.csv`.
        n_jobs, progress: As for `evaluate`.
    """
    adapt, usual = VENDORS[checks.choice("vendors", vendors, VENDORS)]
    epochs = checks.integer("epochs", usual if epochs is None else epochs, 1)
    if not isinstance(starts, Iterable) or isinstance(starts, str) or not (starts := list(starts)):
        raise ValueError(f"starts must be a list of first rates, got {checks.shown(starts)}")
    market = Market(mechanism, **env_kwargs or {})
    clicks = checks.number("tolerance", tolerance, 0, 1) * market.horizon
    for start in starts:
        market.profile(start)
    if out is not None:
        Store(out).check_unused()
        os.makedirs(out, exist_ok=True)
    seeds = stream(seed, Purpose.INSTANCE).integers(MAX_SEED, size=(len(starts), 3)).tolist()
    jobs = [(market, adapt, s, epochs, clicks, own) for s, own in zip(starts, seeds, strict=True)]
    profiles = parallel_map(_settle, jobs, n_jobs, "audit", progress)
    settings = {"vendors": vendors, "epochs": epochs, "tolerance": tolerance, "seed": seed}
    result = Audit(market, profiles, clicks, settings | dict(env_kwargs or {}))
    if out is not None:
        from counterplay.evaluation.audit_report import write_audit

        write_audit(result, out)
    return result


def _settle(
    market: Market, adapt: Any, start: Any, epochs: int, tolerance: float, seeds: list[int]
) -> Profile:
    history = adapt(market, start, epochs, seeds[0])
    found = deviations(market, history[-1].rates, seeds[1])
    regret = estimate(regrets(market, history[-1].rates, seeds[2]))
    return Profile(start, history, found, regret, all(d.gain <= tolerance for d in found))
