"""What a platform would ask of a mechanism before it lets vendors loose on it."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from counterplay.analysis.clicks.findings import Audit, Profile
from counterplay.analysis.clicks.report import check_folder, write_audit
from counterplay.analysis.clicks.vendors import (
    best_responses,
    deviations,
    gradient_ascent,
    regrets,
)
from counterplay.core import checks
from counterplay.core.paths import FilePath
from counterplay.core.streams import MAX_SEED, Purpose, stream
from counterplay.evaluation.parallel import parallel_map
from counterplay.evaluation.statistics import estimate
from counterplay.evaluation.store import Store
from counterplay.markets.clicks.market import Epoch, Market
from counterplay.play.naming import AgentLike

VENDORS = {"best-response": (best_responses, 12), "gradient": (gradient_ascent, 40)}


def audit(
    mechanism: AgentLike,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    vendors: str = "best-response",
    starts: Iterable[ArrayLike] = (1, 0.5, 0, "desired"),
    epochs: int | None = None,
    tolerance: float = 0.01,
    seed: int = 0,
    out: FilePath | None = None,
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
        check_folder(out)
        os.makedirs(out, exist_ok=True)
    seeds = stream(seed, Purpose.INSTANCE).integers(MAX_SEED, size=(len(starts), 3)).tolist()
    jobs = [
        (market, adapt, start, epochs, clicks, own)
        for start, own in zip(starts, seeds, strict=True)
    ]
    profiles = parallel_map(_settle, jobs, n_jobs, "audit", progress)
    settings = {"vendors": vendors, "epochs": epochs, "tolerance": tolerance, "seed": seed}
    result = Audit(market, profiles, clicks, settings | dict(env_kwargs or {}))
    if out is not None:
        write_audit(result, out)
    return result


def _settle(
    market: Market,
    adapt: Callable[..., list[Epoch]],
    start: ArrayLike,
    epochs: int,
    tolerance: float,
    seeds: list[int],
) -> Profile:
    history = adapt(market, start, epochs, seeds[0])
    found = deviations(market, history[-1].rates, seeds[1])
    regret = estimate(regrets(market, history[-1].rates, seeds[2]))
    is_equilibrium = all(deviation.gain <= tolerance for deviation in found)
    return Profile(start, history, found, regret, is_equilibrium)
