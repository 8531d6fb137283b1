"""The figures of a report: from the curves down to the single seeds."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from counterplay.evaluation import plotting
from counterplay.evaluation.results import Results
from counterplay.evaluation.statistics import estimate
from counterplay.play import Record

# Up to this horizon every step is recorded, so each step's own regret can be shown.
_SHORT = 1_000


def curves(results: Results, summary: pd.DataFrame) -> Figure:
    """Cumulative regret; the same in detail; and the regret of what the agents recommend."""
    records: dict[str, list[Record]] = {agent: [] for agent in summary["agent"]}
    for run in results.runs:
        records[run.agent].append(run.record)
    long = max(run.record.steps[-1] for run in results.runs) > _SHORT
    recommends = results.final["recommendation_regret"].notna().any()
    figure, (total, detail, *guess) = plotting.panels(3 if recommends else 2)
    lines = []
    for number, group in enumerate(records.values()):
        steps = min((record.steps for record in group), key=len)
        regret = np.array([record.regret[: len(steps)] for record in group])
        lines.append(plotting.band(total, steps, estimate(regret), number))
        plotting.band(
            detail, steps, estimate(regret if long else np.diff(regret, prepend=0)), number
        )
        for axes in guess:
            guesses = [record.recommendation_regret[: len(steps)] for record in group]
            plotting.band(axes, steps, estimate(guesses), number)
    total.set(title="Cumulative regret", xlabel="step")
    total.locator_params(axis="x", nbins=4, integer=True)
    detail.set(title="Regret in each step", xlabel="step")
    if long:
        detail.set_yscale("symlog", linthresh=1)
        detail.set(title="The same, on logarithmic axes", xscale="log")
        detail.set_ylim(bottom=min(0, *(np.asarray(line.get_ydata()).min() for line in lines)))
    for axes in guess:
        axes.set(
            title="Regret of the best guess", xlabel="step", xscale="log" if long else "linear"
        )
    plotting.legend(figure, lines, list(records))
    return figure


def comparison(results: Results, summary: pd.DataFrame) -> Figure:
    """Each seed's final regret, and its difference from the best learner's on that seed."""
    table = results.final.pivot(index="seed", columns="agent", values="regret")
    best = summary["agent"][summary["best"]].tolist()
    figure, grid = plotting.panels(1 + len(best), size=(5.7, 1.1 + 0.36 * len(summary)))
    titles = [
        "Final regret",
        *(f"Paired difference from {plotting.plain(agent)}" for agent in best),
    ]
    baselines = [0, *(table[agent] for agent in best)]
    for axes, title, baseline in zip(grid, titles, baselines, strict=True):
        means = []
        for number, agent in enumerate(summary["agent"]):
            values, colour = (table[agent] - baseline).dropna(), plotting.style(number)["color"]
            mean, low, high = estimate(values)
            axes.plot(values, [number + 0.2] * len(values), "|", color=colour, alpha=0.6)
            axes.plot([low, high], [number - 0.1] * 2, color=colour, linewidth=2)
            axes.plot(mean, number - 0.1, "o", color=colour)
            means += [abs(mean)] if abs(mean) > 1e-9 else []
        if means and max(means) > 30 * min(means):
            axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(min(means))))
            axes.autoscale_view()
        axes.axvline(0, color="#555555", linewidth=0.8)
        axes.set(title=title, ylim=(len(summary) - 0.4, -0.6))
        axes.set_yticks(range(len(summary)), [plotting.plain(agent) for agent in summary["agent"]])
    return figure
