"""Pictures of point mazes, of bodies, and of demonstrations in any simulator."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.checks import Floats
from counterplay.core.design.point_maze import CLEARANCE, GOAL_RADIUS, PointMaze
from counterplay.envs.canvas import BLUE, INK, MUTED, ORANGE, PALE, Frame, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GOAL = "#38a169"


def point_maze(maze: PointMaze, paths: Sequence[np.ndarray], found: ArrayLike, title: str) -> Frame:
    """Paths `[t, (x, y, …)]` in a maze. A goal that is `found` is filled."""

    def draw(axes: "Axes") -> None:
        axes.set_facecolor(PALE)
        draw_point_maze(axes, maze, paths, found)
        axes.set_title(title, color=INK, size=11)

    return frame(draw, size=(4, 4.3))


def draw_point_maze(
    axes: "Axes", maze: PointMaze, paths: Sequence[np.ndarray] = (), found: ArrayLike = 0
) -> None:
    """Draw on Matplotlib axes."""
    from matplotlib.patches import Circle

    for goal, is_found in zip(maze.goals, np.broadcast_to(found, len(maze.goals)), strict=True):
        axes.add_patch(Circle(goal, GOAL_RADIUS, color=_GOAL, fill=bool(is_found), linewidth=2))
    for wall in maze.walls:
        _capsule(axes, np.append(wall, CLEARANCE), INK)
    for path in paths:
        axes.plot(*path[:, :2].T, "-o", color=BLUE, markevery=[-1], markeredgecolor="white")
    axes.plot(*maze.start, "s", color="white", markeredgecolor=INK, markersize=7)
    axes.set(xlim=(-1.03, 1.03), ylim=(-1.03, 1.03), aspect=1, xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=INK)
    axes.grid(False)


def body(limbs: Floats, title: str) -> Frame:
    """Limbs `[limb, (x₁, y₁, x₂, y₂, radius)]` above a floor that has a mark every metre."""

    def draw(axes: "Axes") -> None:
        middle = limbs[0, 0]
        axes.axhspan(-1, 0, color=PALE, zorder=0)
        marks = np.arange(-3, 4) + round(middle)
        axes.vlines(marks, -0.12, 0, color=MUTED)
        for number, limb in enumerate(limbs):
            _capsule(axes, limb, BLUE if number else INK)
        axes.set(xlim=(middle - 1.9, middle + 1.9), ylim=(-0.25, 2.35), aspect=1)
        axes.set(xticks=[], yticks=[])
        axes.set_title(title, color=INK, size=10)

    return frame(draw, size=(5, 4))


def traces(episodes: Sequence[np.ndarray], horizon: int, title: str) -> Frame:
    """The first coordinates of observations `[t, …]` over time."""

    def draw(axes: "Axes") -> None:
        for number, seen in enumerate(episodes):
            columns = np.reshape(seen, (len(seen), -1)).T
            for place, colour in zip(
                range(len(columns)), (BLUE, ORANGE, _GOAL, MUTED), strict=False
            ):
                label = None if number else str(place)
                axes.plot(columns[place], color=colour, label=label, alpha=0.25 if number else 1)
        axes.set(xlim=(0, horizon), xlabel="step", ylabel="observation")
        axes.set_title(title, color=INK, size=10)
        if len(episodes):
            axes.figure.legend(title="entry", loc="outside right center", frameon=False)

    return frame(draw, size=(6, 4))


def _capsule(axes: "Axes", limb: Floats, colour: str) -> None:
    """All points within a radius of a segment."""
    x, y, to_x, to_y, radius = limb
    half = np.arctan2(to_y - y, to_x - x) + np.linspace(np.pi / 2, 3 * np.pi / 2, 16)
    cap = radius * np.exp(1j * half)
    outline = np.append(complex(x, y) + cap, complex(to_x, to_y) - cap)
    axes.fill(outline.real, outline.imag, color=colour, linewidth=0)
