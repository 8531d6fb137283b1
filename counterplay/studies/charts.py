"""The chart that most studies draw: a few named lines with intervals, in each of a few panels."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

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
    """A figure with one legend. A name has the same colour in every panel."""
    columns = columns or len(panels)
    size = (3.8, 3.3) if columns > 2 else (4.8, 3.4)
    figure, grid = plotting.panels(columns, math.ceil(len(panels) / columns), size)
    names = list(dict.fromkeys(name for panel in panels for name in panel.lines))
    drawn = {}
    for axes, panel in zip(grid, panels, strict=True):
        marks = {"marker": "o", "markersize": 3.5} if len(panel.x) <= 12 else {}
        for name, samples in panel.lines.items():
            number = names.index(name)
            drawn[name] = plotting.band(axes, panel.x, estimate(samples), number, **marks)
        if all(float(x).is_integer() for x in panel.x):
            axes.locator_params(axis="x", nbins=5, integer=True)
        axes.set(title=panel.title, **panel.look)
        if axes.get_xscale() == "log" and len(panel.x) <= 6 and "xticks" not in panel.look:
            axes.set_xticks(panel.x, [f"{x:,.7g}" for x in panel.x])
            axes.set_xticks([], minor=True)
    plotting.legend(figure, list(drawn.values()), list(drawn))
    return figure
