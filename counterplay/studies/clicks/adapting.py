"""Figures V.2 to V.4.

Four vendors, with means 0.75, 0.725, 0.7 and 0.675, take a gradient step on their log clicks after
each epoch of 50,000 rounds. The thesis gives neither the means nor the step: ours is 0.005 times a
central difference of width 0.05, and 0.05 at most. "Close" and "similar" are taken to mean within
0.03. Figures at the end are those of epoch 20.
"""

from itertools import pairwise, product

import numpy as np
from matplotlib.figure import Figure

from counterplay.analysis.clicks.vendors import gradient_ascent
from counterplay.core.checks import Floats
from counterplay.markets.clicks.market import Market
from counterplay.studies.charts import Panel, chart
from counterplay.studies.claims import Claim, all_of, lower, within
from counterplay.studies.lab import Findings, Lab

MECHANISMS, STARTS, EPOCHS, CLOSE = ("ucb-s", "ucb"), (1, 0.5, 0), 20, 0.03
HORIZON = 50_000


def history(mechanism: str, start: float, seed: int, horizon: int = HORIZON) -> Floats:
    """`[epoch, 5]`: the four rates, and the regret."""
    epochs = gradient_ascent(Market(mechanism, horizon=horizon), start, EPOCHS, seed)
    return np.array([[*epoch.rates, epoch.regret] for epoch in epochs])


def run(lab: Lab) -> Findings:
    """Follow the vendors from each start, under each mechanism."""
    seeds, desired = lab.pick(20, 5, smoke=2), Market().profile("desired")
    horizon = lab.pick(HORIZON, HORIZON, smoke=500)
    runs = np.array(lab.map(history, product(MECHANISMS, STARTS, range(seeds), [horizon])))
    runs = runs.reshape(len(MECHANISMS), len(STARTS), seeds, EPOCHS, -1)
    rates, (screened, plain) = runs[..., :-1], runs[:, 0, ..., -1]
    ends, excess = rates[0, :, :, -1], (rates[0, 0, :, -1] - desired).T
    claims = [
        Claim(
            "Under UCB-S the best vendor ends close to its desired rate",
            *within("excess", excess[0], -CLOSE, CLOSE),
        ),
        Claim(
            "The excess over the desired rate grows with a vendor's gap",
            *all_of({f"{a} and {b}": lower(excess[a], excess[b]) for a, b in pairwise(range(4))}),
        ),
        Claim(
            "Under UCB all rates stay close to 1",
            *within("least rate", rates[1, 0, :, -1].min(axis=1), 1 - CLOSE),
        ),
        Claim("At first UCB has less regret than UCB-S", *lower(plain[:, 0], screened[:, 0])),
        Claim("At the end UCB-S has less than UCB", *lower(screened[:, -1], plain[:, -1])),
    ]
    for start, end in zip(STARTS[1:], ends[1:], strict=True):
        shifts = {
            f"vendor {n}": within("shift", x, -CLOSE, CLOSE)
            for n, x in enumerate((end - ends[0]).T)
        }
        claim = f"Under UCB-S a start at {start} ends at rates similar to those from 1"
        claims.append(Claim(claim, *all_of(shifts)))
    return Findings(f"{seeds} seeds.", claims, _figures(runs, desired))


def _figures(runs: Floats, desired: Floats) -> dict[str, Figure]:
    epochs, rates, regrets = np.arange(1, EPOCHS + 1), [], []
    for (m, mechanism), (s, start) in product(enumerate(MECHANISMS), enumerate(STARTS)):
        lines = {f"vendor {vendor}": runs[m, s, ..., vendor] for vendor in range(4)}
        look = {"xlabel": "epoch", "ylabel": "click rate"}
        rates.append(Panel(f"{mechanism} from {start}", epochs, lines, look))
    for s, start in enumerate(STARTS):
        look = {"xlabel": "epoch", "ylabel": "regret in the epoch"}
        regrets.append(
            Panel(
                f"From {start}",
                epochs,
                dict(zip(MECHANISMS, runs[:, s, ..., -1], strict=True)),
                look,
            )
        )
    figure = chart(rates, 3)
    for axes in figure.axes:
        for line, rate in zip(list(axes.lines), desired, strict=True):
            axes.axhline(rate, color=line.get_color(), linestyle=":", linewidth=1)
    return {
        "Mean click rates, with 95% intervals. Dotted lines are the desired rates.": figure,
        "The platform's regret.": chart(regrets),
    }
