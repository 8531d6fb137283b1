"""Any MDP as a ring of states."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from counterplay.core.checks import Floats
from counterplay.envs.canvas import INK, ORANGE, Frame, StatePath, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LABELS = 64
_MAX_ARROWS = 20


def ring(rewards: Floats, paths: Sequence[StatePath], title: str) -> Frame:
    """The states, clockwise from the top and coloured by reward. Arrows show how each path ends."""
    angles = np.arange(len(rewards)) * 2 * np.pi / len(rewards)
    places = np.column_stack([np.sin(angles), np.cos(angles)])

    def draw(axes: "Axes") -> None:
        size = min(750 / len(rewards), 24) ** 2 + 4
        x, y = places.T
        dots = axes.scatter(x, y, size, rewards, cmap="Blues", edgecolors=INK, linewidths=0.4)
        axes.figure.colorbar(dots, shrink=0.7, label="reward")
        for state in range(0, len(rewards), -(-len(rewards) // _MAX_LABELS)):
            axes.text(
                1.14 * x[state], 1.14 * y[state], str(state), size=7, ha="center", va="center"
            )
        arrow = {"arrowstyle": "-|>", "color": ORANGE, "shrinkA": 7, "shrinkB": 7, "lw": 1.4}
        for path in paths:
            for here, there in pairwise(path[-_MAX_ARROWS - 1 :]):
                axes.annotate("", places[there], places[here], arrowprops=arrow)
            axes.plot(*places[path[-1]], "o", color=ORANGE, fillstyle="none", ms=18, mew=2)
        axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect=1)
        axes.set_title(title, color=INK, size=11)
        axes.set_axis_off()

    return frame(draw, size=(5.6, 5))
