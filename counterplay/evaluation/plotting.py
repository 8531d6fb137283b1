"""The look of every figure, in reports and in studies."""

import io
import warnings
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from counterplay.evaluation.statistics import Estimate

# The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#7f3c8d")


def panels(
    columns: int, rows: int = 1, size: tuple[float, float] = (3.8, 3.2)
) -> tuple[Figure, list[Axes]]:
    """A figure, and a flat list of its axes."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e9ec", linewidth=0.8)
        axes.set_axisbelow(True)
        axes.tick_params(labelsize=9)
    return figure, grid


def style(number: int) -> dict[str, Any]:
    """The colour and the dashes of one of many lines."""
    cycle, colour = divmod(number, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": ("-", "--", ":", "-.")[cycle % 4]}


def palette(names: Iterable[str]) -> dict[str, int]:
    """A number for each name's `style`: the one that the name hashes to, unless that is taken."""
    numbers: dict[str, int] = {}
    for place, name in enumerate(sorted(set(names))):
        cycle, wish = place // len(COLOURS) * len(COLOURS), zlib.crc32(ascii(name).encode())
        choices = (cycle + (wish + step) % len(COLOURS) for step in range(len(COLOURS)))
        numbers[name] = next(number for number in choices if number not in numbers.values())
    return numbers


def band(axes: Axes, x: ArrayLike, estimate: Estimate, number: int, **options: Any) -> Line2D:
    """Draw a mean as a line and its interval as a shade, and return the line."""
    look = style(number)
    look |= {"linewidth": 1.7, "marker": "o" if np.size(x) == 1 else None, **options}
    if np.isfinite(estimate.low).any():
        axes.fill_between(x, estimate.low, estimate.high, color=look["color"], alpha=0.16, lw=0)
    return axes.plot(x, estimate.mean, **look)[0]


def plain(label: str) -> str:
    """A user's text as a label: short, printable, and never read as mathematics."""
    label = "".join(letter if letter.isprintable() else " " for letter in label)
    return (label if len(label) <= 36 else label[:35] + "…").replace("$", r"\$")


def legend(figure: Figure, lines: Sequence[Artist], labels: Sequence[str]) -> None:
    """One legend below all panels."""
    texts = [plain(label) for label in labels]
    room = int(figure.get_figwidth() / (0.7 + 0.085 * max(map(len, texts), default=0)))
    columns = max(min(len(texts), 4, room), 1)
    figure.legend(lines, texts, loc="outside lower center", ncols=columns, frameon=False)


def png(figure: Figure, dpi: int = 150) -> bytes:
    """The figure as a PNG file."""
    return _saved(figure, format="png", dpi=dpi, metadata={"Software": None})


def vector(figure: Figure, kind: str) -> bytes:
    """The figure as a `"pdf"`, with the TrueType fonts that publishers ask for, or an `"svg"`."""
    date = {"CreationDate" if kind == "pdf" else "Date": None}
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "counterplay"}):
        return _saved(figure, format=kind, metadata=date)


def _saved(figure: Figure, **options: Any) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(file, **options)
    return file.getvalue()
