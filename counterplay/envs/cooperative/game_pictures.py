"""Any game as a picture: its states on a grid, row by row."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.envs.canvas import INK, ORANGE, Frame, StatePath, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LABELS = 400
_MAX_ARROWS = 12


def pixels(rewards: Floats, actions: Integers, path: StatePath) -> Frame:
    """Each cell is coloured by its reward and shows the leader's action. Arrows end the path."""
    width = math.ceil(math.sqrt(len(rewards)))
    height, scale = math.ceil(len(rewards) / width), min(15 / width, 2)
    grid = np.append(rewards, np.full(width * height - len(rewards), np.nan)).reshape(height, -1)
    cells = [divmod(int(state), width)[::-1] for state in path[-_MAX_ARROWS - 1 :]]

    def draw(axes: "Axes") -> None:
        from matplotlib.colors import LinearSegmentedColormap

        shades = LinearSegmentedColormap.from_list("rewards", ["#f4f7fa", "#5b9bd5"])
        axes.figure.colorbar(axes.imshow(grid, cmap=shades), shrink=0.7, label="reward")
        if len(rewards) <= _MAX_LABELS:
            for state in np.flatnonzero(actions >= 0).tolist():
                (y, x), label = divmod(state, width), str(actions[state])
                axes.text(x, y, label, color=INK, size=8 * scale, ha="center", va="center_baseline")
        _draw_path(axes, cells, max(scale, 0.4))
        rows, columns = (range(0, size, math.ceil(size / 15)) for size in grid.shape)
        axes.set_yticks(rows, [str(row * width) for row in rows], size=8)
        axes.set_xticks(columns, [f"+{column}" for column in columns], size=8)
        axes.set_ylabel("state")
        axes.set_title("The leader's actions, and the path from ○ to □", color=INK, size=11)

    return frame(draw, size=(6, 5))


def _draw_path(axes: "Axes", cells: list[tuple[int, int]], scale: float) -> None:
    gap = {"shrinkA": 6 * scale, "shrinkB": 6 * scale}
    arrow = {"arrowstyle": "-|>", "color": ORANGE, "lw": 1.5, "connectionstyle": "arc3,rad=0.15"}
    for here, there in pairwise(cells):
        if here != there:
            axes.annotate("", there, here, arrowprops=arrow | gap)
    for cell, marker in (cells[0], "o"), (cells[-1], "s"):
        axes.plot(*cell, marker, color=INK, fillstyle="none", markersize=16 * scale, mew=2)
