"""The figures of a report: from the curves down to the single seeds."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from counterplay.core.problems import LOG_BOUND
from counterplay.evaluation import plotting
from counterplay.evaluation.game_results import GameResults
from counterplay.evaluation.results import Results
from counterplay.evaluation.statistics import Estimate, estimate
from counterplay.evaluation.tables import number
from counterplay.evaluation.trends import Trend
from counterplay.play import Record

Palette = Mapping[str, int]  # each agent's number for `plotting.style`

# Up to this horizon every step is recorded, so each step's own regret can be shown.
_SHORT = 1_000
_MAX_ANNOTATED = 12  # agents along a side of a heat map whose cells show their figures


def curves(results: Results, summary: pd.DataFrame, palette: Palette | None = None) -> Figure:
    """Cumulative regret or return; the same in detail; and the regret of what agents recommend."""
    palette = palette or plotting.palette(summary["agent"])
    records: dict[str, list[Record]] = {agent: [] for agent in summary["agent"]}
    for run in results.runs:
        records[run.agent].append(run.record)
    steps = max((run.record.steps for run in results.runs), key=lambda steps: steps[-1])
    has_regret, long = results.runs[0].record.has_regret, steps[-1] > _SHORT
    recommends = results.final["recommendation_regret"].notna().any()
    figure, (total, detail, *guess) = plotting.panels(3 if recommends else 2)
    lines = []
    for agent, group in records.items():
        sums = np.array([record.curve_at(steps) for record in group]) * (1 if has_regret else -1)
        lines.append(plotting.band(total, steps, estimate(sums), palette[agent]))
        shown = sums if long else np.diff(sums, prepend=0)
        plotting.band(detail, steps, estimate(shown), palette[agent])
        for axes in guess:
            guesses = [record.curve_at(steps, "recommendation_regret") for record in group]
            plotting.band(axes, steps, estimate(guesses), palette[agent])
    total.set(title="Cumulative regret" if has_regret else "Return so far", xlabel="step")
    total.locator_params(axis="x", nbins=4, integer=True)
    detail.set(title=f"{'Regret' if has_regret else 'Reward'} in each step", xlabel="step")
    if long:
        detail.set_yscale("symlog", linthresh=1)
        detail.set(title="The same, on logarithmic axes", xscale="log")
        detail.set_ylim(bottom=min(0, *(np.asarray(line.get_ydata()).min() for line in lines)))
    for axes in guess:
        axes.set(
            title="Regret of the best guess", xlabel="step", xscale="log" if long else "linear"
        )
    labels = list(records)
    if has_regret and LOG_BOUND in results.metrics:
        constant = results.final.groupby("seed")[LOG_BOUND].first().mean()
        for axes in (total, detail) if long else (total,):
            axes.autoscale_view()
            axes.set_ylim(axes.get_ylim())  # between close arms the bound lies far above any curve
            (bound,) = axes.plot(steps, constant * np.log(steps), ":", color="#555555")
        lines.append(bound)
        labels.append("Lai-Robbins bound (asymptotic)")
    plotting.legend(figure, lines, labels)
    return figure


def comparison(results: Results, summary: pd.DataFrame, palette: Palette | None = None) -> Figure:
    """Each seed's final score, and its difference from the leading learner's on that seed."""
    palette = palette or plotting.palette(summary["agent"])
    metric, values = results.measure(summary["metric"].iloc[0])
    table = values.groupby([results.final["seed"], results.final["agent"]]).mean().unstack()
    leader = summary["agent"][:1].tolist() if summary["difference"][1:].notna().any() else []
    figure, grid = plotting.panels(1 + len(leader), size=(5.7, 1.1 + 0.36 * len(summary)))
    titles = [
        f"Final {plotting.plain(metric.name)}",
        *(f"Paired difference from {plotting.plain(agent)}" for agent in leader),
    ]
    baselines = [0, *(table[agent] for agent in leader)]
    for axes, title, baseline in zip(grid, titles, baselines, strict=True):
        means = []
        for place, agent in enumerate(summary["agent"]):
            own, colour = (
                (table[agent] - baseline).dropna(),
                plotting.style(palette[agent])["color"],
            )
            mean, low, high = estimate(own)
            axes.plot(own, [place + 0.2] * len(own), "|", color=colour, alpha=0.6)
            axes.plot([low, high], [place - 0.1] * 2, color=colour, linewidth=2)
            axes.plot(mean, place - 0.1, "o", color=colour)
            means += [abs(mean)] if 1e-9 < abs(mean) < np.inf else []
        if means and max(means) > 30 * min(means):
            axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(min(means))))
            axes.autoscale_view()
        axes.axvline(0, color="#555555", linewidth=0.8)
        axes.set(title=title, ylim=(len(summary) - 0.4, -0.6))
        axes.set_yticks(range(len(summary)), [plotting.plain(agent) for agent in summary["agent"]])
    return figure


def cross_play(results: GameResults) -> Figure:
    """Heat maps of the metric and of the two seats' returns. Darker is higher."""
    table = results.cross_play()
    returns = [f"return_{seat}" for seat in (table.index.name, table.columns.name)]
    names = [results.measure()[0].name, *(name for name in returns if name in results.metrics)]
    names, (height, width) = list(dict.fromkeys(names)), np.minimum(table.shape, 30)
    figure, grid = plotting.panels(len(names), size=(2.4 + 0.6 * width, 1.9 + 0.45 * height))
    for axes, name in zip(grid, names, strict=True):
        means = results.cross_play(name).to_numpy()
        cells = axes.pcolormesh(np.ma.masked_invalid(means), cmap="Blues", edgecolors="white")
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.set(title=plotting.plain(name), ylim=(len(table), 0))
        axes.set(ylabel=plotting.plain(table.index.name), xlabel=plotting.plain(table.columns.name))
        for axis, agents in (axes.yaxis, table.index), (axes.xaxis, table.columns):
            axis.set_ticks(np.arange(len(agents)) + 0.5, list(map(plotting.plain, agents)))
        for label in axes.get_xticklabels():
            label.set(rotation=30, horizontalalignment="right", rotation_mode="anchor")
        if max(table.shape) > _MAX_ANNOTATED:
            figure.colorbar(cells, ax=axes)
            continue
        shades = np.ma.filled(cells.norm(means), 0.0)
        for (row, column), mean in np.ndenumerate(means):
            ink = "white" if shades[row, column] > 0.55 else "#22303c"
            place = column + 0.5, row + 0.5
            axes.text(*place, number(mean), color=ink, ha="center", va="center", fontsize=9)
    return figure


def trend(found: Trend, palette: Palette) -> Figure:
    """A metric against a swept argument, on a logarithmic axis if its values span much."""
    values = list(dict.fromkeys(value for line in found.lines.values() for value in line))
    numbers = sorted(value for value in values if isinstance(value, int | float))
    is_numeric = len(numbers) == len(values)
    places = {value: value if is_numeric else place for place, value in enumerate(values)}
    figure, (axes,) = plotting.panels(1, size=(6.4, 3.5 + 0.25 * (len(found.lines) // 2)))
    lines = []
    for agent, line in found.lines.items():
        order = sorted(line, key=places.__getitem__)  # type: ignore[arg-type]
        x, means = np.array([places[v] for v in order]), [estimate(line[v]) for v in order]
        mean, low, high = np.array(means).T
        look = plotting.style(palette[agent]) | ({} if is_numeric else {"linestyle": "none"})
        axes.vlines(x, low, high, color=look["color"], linewidth=1.2)
        unshaded = Estimate(mean, mean * np.nan, mean * np.nan)
        lines.append(plotting.band(axes, x, unshaded, palette[agent], marker="o", **look))
    if is_numeric and numbers[0] > 0 and numbers[-1] >= 20 * numbers[0]:
        axes.set_xscale("log")
    if len(values) <= 8 or not is_numeric:
        ticks = [number(v) if is_numeric else plotting.plain(str(v)) for v in values]  # type: ignore[arg-type]
        axes.set_xticks(list(places.values()), ticks)  # type: ignore[arg-type]
        axes.set_xticks([], minor=True)
    axes.set(xlabel=plotting.plain(found.argument), ylabel=plotting.plain(found.metric.name))
    plotting.legend(figure, lines, list(found.lines))
    return figure
