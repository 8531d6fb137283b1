"""A maze as a picture or as text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from counterplay.core.design.families import Cells
from counterplay.core.design.layouts import Layout
from counterplay.envs.canvas import BLUE, INK, PALE, Picture, StatePath, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GOAL, _LAVA = "#38a169", "#f0592b"
_PATHS = (BLUE, "#805ad5")


def maze(
    mode: str | None, layout: Layout, walls: Cells, paths: Sequence[StatePath], title: str
) -> Picture:
    """Text in mode `ansi`, and else pixels."""
    if mode == "ansi":
        return _text(layout, walls, paths, title)

    def draw(axes: "Axes") -> None:
        from matplotlib.patches import Patch

        draw_maze(axes, layout, walls, paths)
        colours = {"wall": INK, "lava": _LAVA, "goal": _GOAL, "path": BLUE}
        keys = [Patch(color=colour, label=name) for name, colour in colours.items()]
        axes.figure.legend(
            handles=keys, loc="outside lower center", ncols=4, frameon=False, handlelength=1
        )
        axes.set_title(title, color=INK, size=11)

    return frame(draw, size=(4, 4.8))


def draw_maze(
    axes: "Axes", layout: Layout, walls: Cells, paths: Sequence[StatePath], zoom: float = 1
) -> None:
    """Draw on Matplotlib axes. A dot on a wall shows the goal or the lava that it covers."""
    from matplotlib.colors import ListedColormap

    (rows, columns), scale = walls.shape, zoom * min(7 / max(walls.shape), 1.5)
    kinds = np.select([walls, layout.lava, layout.goals], [1, 2, 3])
    colours = ListedColormap([PALE, INK, _LAVA, _GOAL])
    axes.pcolormesh(kinds, cmap=colours, vmin=0, vmax=3, edgecolors="white", linewidth=scale / 2)
    for covered, colour in (layout.goals, _GOAL), (layout.lava, _LAVA):
        y, x = np.nonzero(covered & walls)
        axes.plot(x + 0.5, y + 0.5, "o", color=colour, markersize=5 * scale)
    for number, path in enumerate(paths):
        offset = 0.5 + 0.4 * (number - (len(paths) - 1) / 2) / len(paths)
        y, x = np.add(np.divmod(path, columns), offset)
        (line,) = axes.plot(x, y, "-o", color=_PATHS[number % 2], linewidth=2.2 * scale)
        line.set(markevery=[-1], markeredgecolor="white", markersize=7 * scale)
    y, x = np.add(divmod(layout.family.origin, columns), 0.5)
    axes.plot(x, y, "s", color="white", markeredgecolor=INK, markersize=8 * scale)
    axes.set(xlim=(0, columns), ylim=(rows, 0), aspect=1, xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=INK)


def _text(layout: Layout, walls: Cells, paths: Sequence[StatePath], title: str) -> str:
    marks = np.full(walls.size, ".")
    for path in paths:
        marks[path] = "*"
    marks[layout.family.origin] = "S"
    grid = np.select([walls, layout.lava, layout.goals], list("#LG"), marks.reshape(walls.shape))
    grid.flat[[path[-1] for path in paths]] = "@"
    legend = "# wall   L lava   G goal   S start   * path   @ its end"
    return "\n".join([title, *map("".join, grid), legend]) + "\n"
