"""Theorems 2.2 and 2.3, and section 3.

The theorems bound the worst case, so each point is the worst of seven instances of the kind that
gives the lower bound: Bernoulli arms at 1/2, and one that is better by 0.4, 0.2, … or 0.00625. The
gaps are the same at every size, so an agent that does not learn has the exponent 1. Each horizon is
a run of its own, tuned to it. Exponents are fitted seed by seed, on the gap with the worst mean.

A finite-horizon slope can neither prove nor refute an upper bound. The claims are about the slopes:
"as the square root" means an exponent from 0.4 to 0.6, after dividing by the theorem's logarithm.
The one bound tested as such is 1.5 √(TK ln K), which is ln K / η + ηKT / 2 at the lecture's η.

The lecture's estimator weights the gain. The agents weight the loss, and exp3(estimate='gain') is
Exp3 as printed. SCRiBLe meets one random gradient in three dimensions.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.checks import Floats
from counterplay.studies.bandits import final_regrets
from counterplay.studies.charts import Panel, chart
from counterplay.studies.claims import Check, Claim, all_of, slopes, within
from counterplay.studies.lab import Findings, Lab

PRINTED = "exp3(estimate='gain')"
AGENTS = ("exp3", PRINTED, "tsallis-inf")
GAPS = 0.4 / 2 ** np.arange(7)
ARMS = 10


def run(lab: Lab) -> Findings:
    """Fit the exponents."""
    seeds = lab.pick(20, 4, smoke=2)
    horizons = np.array(
        lab.pick([4_000, 16_000, 64_000, 256_000], [2_000, 8_000, 32_000], smoke=[100, 400])
    )
    sizes, middle = (
        np.array(lab.pick([4, 8, 16, 32, 64], [4, 8, 16], smoke=[4, 8])),
        int(horizons[-2]),
    )
    by_time = {a: _worst(lab, a, seeds, [(ARMS, t) for t in horizons]) for a in AGENTS}
    by_arms = {a: _worst(lab, a, seeds, [(k, middle) for k in sizes]) for a in AGENTS[::2]}
    long = 4 * horizons
    stochastic = {
        name: _table(lab, "Bandit-v0", seeds, [(agent(t), _arms(ARMS, 0.2, t)) for t in long])
        for name, agent in {
            "tsallis-inf": lambda t: "tsallis-inf",
            "tsallis-inf, η = 1/√T": lambda t: f"tsallis-inf(learning_rate={float(t) ** -0.5})",
            "exp3": lambda t: "exp3",
        }.items()
    }
    linear = {
        f"scrible, {domain}": _table(
            lab,
            "LinearBandit-v0",
            seeds,
            [("scrible", {"domain": domain, "horizon": t}) for t in horizons],
        )
        for domain in ("ball", "cube")
    }
    bound = 1.5 * np.sqrt(horizons * ARMS * np.log(ARMS))

    def bounded(agent: str) -> Check:
        shares = zip(horizons, (by_time[agent] / bound).T, strict=True)
        return all_of({f"T = {t:,}": within("share", share, high=1) for t, share in shares})

    anytime, constant, _ = stochastic.values()
    claims = [
        Claim("Exp3's worst pseudoregret grows as √T", *_root(horizons, by_time["exp3"])),
        Claim("It grows as √(K ln K)", *_root(sizes, by_arms["exp3"] / np.log(sizes) ** 0.5)),
        Claim("It stays below 1.5 √(TK ln K)", *bounded("exp3")),
        Claim("With the estimator as printed, it grows as √T", *_root(horizons, by_time[PRINTED])),
        Claim("With the estimator as printed, it stays below that bound", *bounded(PRINTED)),
        Claim("Tsallis-INF's grows as √T", *_root(horizons, by_time["tsallis-inf"])),
        Claim("It grows as √K", *_root(sizes, by_arms["tsallis-inf"])),
        Claim(
            "At a fixed gap, with η = 1/√t, Tsallis-INF's exponent in T is below 1/4",
            *within("exponent", slopes(long, anytime), high=0.25),
        ),
        Claim("With the lecture's η = 1/√T, its regret there grows as √T", *_root(long, constant)),
        *(
            Claim(
                f"On the {name.split()[-1]}, SCRiBLe's regret / √ln T has an exponent in T "
                "below 0.6",
                *within("exponent", slopes(horizons, regret / np.log(horizons) ** 0.5), high=0.6),
            )
            for name, regret in linear.items()
        ),
    ]
    look = {"xscale": "log", "yscale": "log", "xlabel": "horizon T", "ylabel": "pseudoregret"}
    ticks = {"xlabel": "arms K", "xticks": sizes, "xticklabels": sizes}
    panels = [
        Panel(f"Worst gap, K = {ARMS}", horizons, by_time, look),
        Panel(f"Worst gap, T = {middle:,}", sizes, by_arms, look | ticks),
        Panel(f"A gap of 0.2, K = {ARMS}", long, stochastic, look),
        Panel("Linear utilities", horizons, linear, look),
    ]
    figure = chart(panels, 2)
    for axes in figure.axes:
        axes.tick_params(axis="x", which="minor", labelbottom=False)
    setting = f"{seeds} seeds a point, at the sizes that the figure shows."
    return Findings(setting, claims, {"Mean pseudoregret, with 95% intervals.": figure})


def _root(x: ArrayLike, samples: Floats) -> Check:
    return within("exponent", slopes(x, samples), 0.4, 0.6)


def _arms(arms: int, gap: float, horizon: int) -> dict[str, object]:
    return {"means": [0.5] * (arms - 1) + [0.5 + gap], "horizon": horizon}


def _table(
    lab: Lab, env_id: str, seeds: int, points: Sequence[tuple[str, Mapping[str, object]]]
) -> Floats:
    """`[seed, point]`, for points that are an agent and the environment's arguments."""
    jobs = [(env_id, agent, seeds, arguments) for agent, arguments in points]
    return np.array(lab.map(final_regrets, jobs)).T


def _worst(lab: Lab, agent: str, seeds: int, sizes: list[tuple[int, int]]) -> Floats:
    """`[seed, size]`, at the gap with the highest mean for each number of arms and horizon."""
    points = [(agent, _arms(k, gap, t)) for (k, t), gap in itertools.product(sizes, GAPS)]
    regrets = _table(lab, "Bandit-v0", seeds, points).reshape(seeds, len(sizes), len(GAPS))
    return regrets[:, range(len(sizes)), regrets.mean(axis=0).argmax(axis=1)]
