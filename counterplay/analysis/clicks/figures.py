"""The pictures of an audit."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from counterplay.analysis.clicks.findings import Audit
from counterplay.evaluation import plotting
from counterplay.evaluation.labels import LabelledFigure
from counterplay.markets.clicks.market import Epoch

_MAX_VENDORS = 12


def overview(audit: Audit) -> Figure:
    """Each vendor's rates, honest and gamed, and what lying alone adds to its clicks."""
    arms, shown, honest = audit.market.catalogue, _shown(audit), audit.market.profile("desired")
    figure, (rates, gains) = plotting.panels(2, size=(5.2, 1.9 + 0.28 * len(shown)))
    places, marks = np.arange(len(shown)), {"desired": (honest, "|", "#22303c")}
    if not np.array_equal(arms.click_rates, honest):
        marks["present"] = arms.click_rates, "x", plotting.COLOURS[6]
    for finding, marker, colour in (audit.finding, "o", 1), (audit.reference, ".", 0):
        if finding and finding.gamed:
            marks[f"under {finding.label}"] = finding.gamed.rates, marker, plotting.COLOURS[colour]
    lines = [
        rates.plot(values[shown], places, marker, color=colour, markersize=9)[0]
        for values, marker, colour in marks.values()
    ]
    gain, low, high = 100 * np.array([audit.finding.lies[vendor].gain for vendor in shown]).T
    gains.errorbar(gain, places, xerr=(high - low) / 2, fmt="o", color=plotting.COLOURS[1])
    gains.axvline(100 * audit.rule.threshold, color="#22303c", linestyle=":")
    gains.axvline(0, color="#22303c", linewidth=0.8)
    if gain.max() > 300:
        gains.set_xscale("symlog", linthresh=15)
        gains.set_xlim(max(min(low.min(), 0) - 5, -105), 2 * high.max())
    names = [arms.labels[vendor] for vendor in shown]
    rates.set_yticks(places, figure.labels(names))
    figure.enlarge(width=figure.widest(names, 9))
    gains.set_yticks(places, [])
    rates.set(xlabel="click rate", ylim=(len(shown) - 0.5, -0.5))
    gains.set(xlabel="% more clicks by lying alone", ylim=rates.get_ylim())
    plotting.legend(figure, lines, list(marks))
    return figure


def responses(audit: Audit) -> Figure:
    """Each vendor's clicks against its own rate, while the others are honest."""
    figure, (axes,) = plotting.panels(1, size=(8, 4))
    shown, honest, lines = _shown(audit), audit.market.profile("desired"), []
    for place, vendor in enumerate(shown):
        rates, clicks = audit.finding.lies[vendor].scan.T
        usual = max(np.interp(honest[vendor], rates, clicks), 1)
        lines += axes.plot(rates, clicks / usual, marker=".", **plotting.style(place))
    if axes.get_ylim()[1] > 5:
        axes.set_yscale("symlog", linthresh=1)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.set_ylim(0, 2 * axes.get_ylim()[1])
    axes.set(xlabel="own rate", ylabel="clicks, × those when honest", ylim=(0, None))
    _name_vendors(audit, figure, lines)
    return figure


def courses(audit: Audit) -> Figure:
    """The rates by epoch from each start, or by period, above the platform's regret."""
    runs = {f"From {each.start!s}": each.history for each in audit.profiles}
    runs, unit = (runs, "epoch") if runs else ({"One run": audit.periods}, "period")
    figure, grid = plotting.panels(len(runs), 2, (max(10 / len(runs), 2.6), 2.7))
    for epochs, rates, regret in zip(runs.values(), grid, grid[len(runs) :], strict=False):
        lines = _draw_course(audit, epochs, rates, regret)
        regret.set_xlabel(unit)
    grid[0].set_ylabel("click rate")
    grid[len(runs)].set_ylabel("regret")
    _name_vendors(audit, figure, lines)
    for title, rates in zip(runs, grid, strict=False):
        rates.set_title(figure.label(title))
    return figure


def _draw_course(audit: Audit, epochs: list[Epoch], rates: Axes, regret: Axes) -> list[Line2D]:
    steps, honest, lines = np.arange(1, len(epochs) + 1), audit.market.profile("desired"), []
    marker = "." if len(epochs) <= 40 else ""
    for place, vendor in enumerate(_shown(audit)):
        look = plotting.style(place)
        lines += rates.plot(steps, [each.rates[vendor] for each in epochs], marker=marker, **look)
        rates.axhline(honest[vendor], color=look["color"], linestyle=":", linewidth=1)
    regret.plot(steps, [epoch.regret for epoch in epochs], marker=marker, color="#555555")
    regret.set_ylim(min(0, *(epoch.regret for epoch in epochs)), None)
    for axes in (rates, regret):
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    return lines


def _shown(audit: Audit) -> list[int]:
    """The searched vendors, or those of them who gain most, from the highest mean down."""
    lies, means = audit.finding.lies, audit.market.catalogue.means
    chosen = sorted(lies, key=lambda vendor: -lies[vendor].gain.low)[:_MAX_VENDORS]
    return sorted(chosen, key=lambda vendor: (-means[vendor], vendor))


def _name_vendors(audit: Audit, figure: LabelledFigure, lines: list[Line2D]) -> None:
    labels = audit.market.catalogue.labels
    plotting.legend(figure, lines, [labels[vendor] for vendor in _shown(audit)])
