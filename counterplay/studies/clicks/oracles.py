"""Proposition V.4.1.

Vendors play iterated best response, from the desired rates, against an oracle that knows the means
and one that knows the rates too. β is what the best arm's rate of 1 costs the platform in a round,
and η what the second arm's best rate costs. The first instance is the paper's example, and the
second has η < β. A regret counts as β or η if it is within 10% of it, since rates are searched on
a grid of 0.004. The slip in the example's β leaves its point, linear regret, as it is.
"""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from counterplay.analysis.clicks import vendors
from counterplay.core import Catalogue
from counterplay.markets.clicks.market import Market
from counterplay.studies.charts import Panel, chart
from counterplay.studies.claims import Check, Claim, all_of, exactly
from counterplay.studies.lab import Findings, Lab

ORACLES, INSTANCES, HORIZONS = (
    ("mu-oracle", "s-mu-oracle"),
    ((0.8, 0.7), (0.8, 0.78)),
    (2000, 10_000, 50_000),
)


def settled_regret(
    oracle: str, means: tuple[float, float], horizon: int, epochs: int = 100
) -> float:
    """The regret where best responses end, after `epochs` at most."""
    market = Market(oracle, means=means, horizon=horizon)
    return vendors.best_responses(market, "desired", epochs, 0)[-1].regret


def gaps(means: tuple[float, float]) -> tuple[float, float]:
    """β and η."""
    catalogue = Catalogue(means)
    beta, eta = catalogue.best - catalogue.with_rates([1, catalogue.click_rates[1]]).utilities
    return beta, eta


def run(lab: Lab) -> Findings:
    """Find the equilibrium of each oracle, on each instance and at each horizon."""
    horizons, epochs = lab.pick((HORIZONS, 100), (HORIZONS, 100), smoke=((100, 200), 3))
    jobs = product(ORACLES, INSTANCES, horizons, [epochs])
    regrets = np.reshape(lab.map(settled_regret, jobs), (2, 2, -1))
    # Under UCB-S best responses go on jittering, so it is given few epochs.
    controls = product(["ucb-s"], INSTANCES, horizons, [3])
    tables = dict(zip(ORACLES, regrets, strict=True))
    tables["ucb-s"] = np.reshape(lab.map(settled_regret, controls), (2, -1))

    def is_linear(bound: Callable[[float, float], float], mechanism: str) -> Check:
        ratios = {
            f"means {means}, T = {horizon:,}": exactly(
                "ratio", regret / horizon / bound(*gaps(means)), 0.9, 1.1
            )
            for means, row in zip(INSTANCES, tables[mechanism], strict=True)
            for horizon, regret in zip(horizons, row, strict=True)
        }
        return all_of(ratios)

    bounds: dict[str, Callable[[float, float], float]] = {
        "β": lambda beta, _: beta,
        "min(β, η)": min,
    }
    claims = [
        Claim.of(
            f"In equilibrium {oracle} has regret {name} · T",
            partial(is_linear, bound),
            oracle,
            "ucb-s",
            source="Proposition V.4.1",
        )
        for oracle, (name, bound) in zip(ORACLES, bounds.items(), strict=True)
    ]
    for name, gap in zip("βη", gaps(INSTANCES[0]), strict=True):
        text, check = f"In the paper's example {name} ≥ 0.1", exactly(name, gap, 0.1)
        claims.append(Claim(text, *check, source="Section V.4", erratum=name == "β"))
    look = {"xlabel": "T", "ylabel": "regret", "xscale": "log", "yscale": "log"}
    panels = [
        Panel(
            f"Means {means}", horizons, dict(zip(ORACLES, regrets[:, n, None], strict=True)), look
        )
        for n, means in enumerate(INSTANCES)
    ]
    caption = "Regret in equilibrium grows linearly. On the left the two lines coincide."
    return Findings(
        "One search each. At given rates an oracle's regret is exact, so there are no intervals.",
        claims,
        {caption: chart(panels)},
    )
