"""Whether screening carries over to slates.

Five vendors with means from 0.5 down to 0.3 compete for two slots. Section E.9 says that
independent clicks "can be handled with exactly the same methods", and leaves open the case in which
items compete for one click, which is here a cascade. `ucb-s-cascade` counts an item as shown only
if the user got as far as its slot. `ucb`, which has no screen, is run beside each.

Each run is an audit from the desired rates, whose verdict is counted and whose last rates give the
regret and the excess, that of the two best vendors over their desired rates. Exponents are fitted
to each seed on logarithmic axes, and a slope of 1/2 is taken to hold within 0.15. Eliminations are
counted with truthful vendors at the middle horizon, with a Clopper-Pearson interval.
"""

from itertools import product
from typing import Any

import numpy as np

from counterplay.analysis.clicks.auditing import audit
from counterplay.studies.charts import Panel, chart
from counterplay.studies.claims import Claim, exactly, slopes, within
from counterplay.studies.clicks import unjust_share
from counterplay.studies.lab import Findings, Lab

MEANS, SLOTS = [0.5, 0.45, 0.4, 0.35, 0.3], 2
SCREENS = {"independent": "ucb-s", "cascade": "ucb-s-cascade"}


def _market(clicks: str, horizon: int) -> dict[str, Any]:
    return {"means": MEANS, "slots": SLOTS, "clicks": clicks, "horizon": horizon}


def _settled(clicks: str, mechanism: str, seed: int, horizon: int) -> tuple[float, float, bool]:
    """The excess, the regret, and whether the verdict is robust."""
    found = audit(
        mechanism, _market(clicks, horizon), starts=["desired"], seed=seed, progress=False
    )
    excess = (found.profiles[0].rates - found.market.profile("desired"))[:SLOTS].mean()
    return excess, found.profiles[0].regret.mean, found.verdict == "robust"


def run(lab: Lab) -> Findings:
    """Audit each mechanism at three horizons, and count eliminations."""
    seeds, runs, base = lab.pick((6, 1000, 50_000), (3, 400, 10_000), smoke=(2, 3, 30))
    horizons, claims, panels = base * np.array([1, 2, 4]), [], []
    for clicks, screen in SCREENS.items():
        jobs = product([clicks], [screen, "ucb"], range(seeds), horizons.tolist())
        found = np.reshape(lab.map(_settled, jobs), (2, seeds, len(horizons), 3))
        excess, regret, robust = np.moveaxis(found, -1, 0)
        unjust = unjust_share(screen, _market(clicks, horizons[1]), runs)
        where = f"{clicks.capitalize()}: under {screen}"
        claims += [
            Claim(
                f"{where} a truthful vendor is eliminated in under 1% of runs",
                *within("share", unjust, high=0.01),
            ),
            Claim(
                f"{where} the shown vendors' excess shrinks as 1/√T or faster",
                *within("exponent", slopes(horizons, excess[0].clip(1e-3)), high=-0.35),
            ),
            Claim(
                f"{where} regret in equilibrium grows no faster than √T",
                *within("exponent", slopes(horizons, regret[0].clip(1)), high=0.65),
            ),
            Claim(
                f"{where} every audit at the longest horizon says robust",
                *exactly("share", robust[0, :, -1].mean(), low=0.99),
            ),
        ]
        look = {"xlabel": "T", "ylabel": "regret", "xscale": "log", "yscale": "log"}
        lines = {screen: regret[0].clip(1), "ucb": regret[1].clip(1)}
        panels.append(Panel(clicks.capitalize(), horizons, lines, look))
    blind = unjust_share("ucb-s", _market("cascade", horizons[1]), runs)
    claims.append(
        Claim(
            "Cascade: ucb-s, blind to position, eliminates a truthful vendor in most runs",
            *within("share", blind, low=0.5),
        )
    )
    figures = {"Regret in equilibrium, with 95% intervals.": chart(panels)}
    return Findings(f"{seeds} seeds, and {runs:,} truthful runs.", claims, figures)
