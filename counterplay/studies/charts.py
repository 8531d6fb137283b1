"""The charts that most studies draw: a few named lines or bars, in each of a few panels."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from counterplay.core.checks import Floats, Integers
from counterplay.evaluation import plotting
from counterplay.evaluation.statistics import estimate


class Panel(NamedTuple):
    """Lines over one axis.

    Attributes:
        lines: Samples `[seed, x]`, by name.
        look: Arguments of Matplotlib's `Axes.set`, such as labels and scales.
    """

    title: str
    x: Sequence[float] | Floats | Integers
    lines: Mapping[str, ArrayLike]
    look: Mapping[str, object]


def chart(panels: list[Panel], columns: int | None = None) -> Figure:
    """A figure with a legend. A name has the same colour in every panel.

    With more than 16 names, each eight of them get the panels and a legend to themselves.
    """
    columns = columns or len(panels)
    size = (3.8, 3.3) if columns > 2 else (4.8, 3.4)
    names = list(dict.fromkeys(name for panel in panels for name in panel.lines))

    def draw(_: Figure, grid: list[Axes], group: plotting.Palette) -> dict[str, Artist]:
        drawn: dict[str, Artist] = {}
        for axes, panel in zip(grid, panels, strict=True):
            marks = {"marker": "o", "markersize": 3.5} if len(panel.x) <= 12 else {}
            for name in filter(group.__contains__, panel.lines):
                mean = estimate(panel.lines[name])
                drawn[name] = plotting.band(axes, panel.x, mean, group[name], **marks)
            if all(float(x).is_integer() for x in panel.x):
                axes.locator_params(axis="x", nbins=5, integer=True)
            axes.set(title=panel.title, **panel.look)
            if axes.get_xscale() == "log" and len(panel.x) <= 6 and "xticks" not in panel.look:
                axes.set_xticks(panel.x, [f"{x:,.7g}" for x in panel.x])
                axes.set_xticks([], minor=True)
        return drawn

    return plotting.named_lines(names, draw, (columns, math.ceil(len(panels) / columns)), size)


def dots(panels: Mapping[str, Mapping[str, Floats]], label: str) -> Figure:
    """For each title a panel, with a bar at the mean of each name's samples and a dot at each."""
    figure, grid = plotting.panels(len(panels), size=(6.4, 3.4))
    for axes, (title, samples) in zip(grid, panels.items(), strict=True):
        for place, (name, own) in enumerate(samples.items()):
            colour, across = plotting.COLOURS[place], place + np.linspace(-0.25, 0.25, len(own))
            axes.bar(
                name.replace("-", "-\n") if len(name) > 15 else name,
                own.mean(),
                color=colour,
                alpha=0.3,
            )
            axes.plot(across, own, "o", color=colour, markersize=4)
        axes.set(title=title, ylabel=label)
    return figure
