"""Maze-Maker as a picture and as text.

The doors depend on the prizes taken, so a whole journey has one panel for each of its legs.
"""

from typing import TYPE_CHECKING

import numpy as np

from counterplay.core.checks import Integers
from counterplay.core.cooperative.maze_maker import DOORS, Maze
from counterplay.core.grids import MOVES
from counterplay.envs.canvas import BLUE, GOLD, INK, MUTED, ORANGE, PALE, Frame, StatePath, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_PANELS = 4
_GLYPHS = "└│┘┌─┐·"  # the two open doors, in the order of DOORS; the last stands for none
_LEGEND = "└ the open doors   @ cart   * path   1 prize"


def pixels(maze: Maze, doors: Integers, path: StatePath, whole: bool) -> Frame:
    """Each cell is a room, with a gap in its wall for each open door."""
    layers = _layers_shown(maze, path, whole)

    def draw(*panels: "Axes") -> None:
        for axes in panels:
            axes.set(xlim=(-0.6, maze.size - 0.4), ylim=(maze.size - 0.4, -0.6), aspect=1)
            axes.set_axis_off()
        for axes, layer in zip(panels, layers, strict=False):
            _draw_rooms(axes, maze, doors.reshape(-1, maze.size, maze.size)[layer])
            _draw_journey(axes, maze, layer, path, whole)
        for axes in panels[len(layers) :]:
            axes.text(0.5, 0.5, "not reached", color=MUTED, ha="center", transform=axes.transAxes)

    return frame(draw, min(len(maze.prizes), _MAX_PANELS) if whole else 1)


def text(maze: Maze, doors: Integers, path: StatePath, whole: bool) -> str:
    """Each cell is a glyph that points through its open doors, and then a mark."""
    blocks = []
    for layer in _layers_shown(maze, path, whole):
        cells = _cells(maze, path, layer if whole else None)
        marks = dict.fromkeys(cells, "*")
        marks |= {(row, column): f"{value:.2g}" for row, column, value in _untaken(maze, layer)}
        marks[cells[-1]] = "@"
        lines = [
            "".join(
                f"{_GLYPHS[action]}{marks.get((row, column), ''):<3}"
                for column, action in enumerate(actions)
            ).rstrip()
            for row, actions in enumerate(doors.reshape(-1, maze.size, maze.size)[layer])
        ]
        blocks.append("\n".join([_title(maze, layer), *lines]))
    return "\n\n".join([*blocks, _LEGEND]) + "\n"


def _layers_shown(maze: Maze, path: StatePath, whole: bool) -> list[int]:
    visited = list(dict.fromkeys(maze.locate(state)[0] for state in path))
    return visited[: min(len(maze.prizes), _MAX_PANELS)] if whole else visited[-1:]


def _cells(maze: Maze, path: StatePath, layer: int | None) -> list[tuple[int, int]]:
    """The cells of the path, or of its leg in one layer, from the prize at which that begins."""
    places = [maze.locate(state) for state in path]
    leg = [step for step, place in enumerate(places) if layer in (None, place[0])]
    return [place[1:] for place in places[max(leg[0] - 1, 0) : leg[-1] + 1]]


def _untaken(maze: Maze, layer: int) -> list[tuple[int, int, float]]:
    return [prize for number, prize in enumerate(maze.prizes) if number not in maze.layers[layer]]


def _title(maze: Maze, layer: int) -> str:
    taken = [f"{maze.prizes[number][2]:g}" for number in sorted(maze.layers[layer])]
    return f"Prizes taken: {', '.join(taken) or 'none'}"


def _draw_rooms(axes: "Axes", maze: Maze, doors: Integers) -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    floors, walls, half = [], [], 0.43
    corners = half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    for (row, column), action in np.ndenumerate(doors):
        centre = np.array([column, row])
        floors.append(centre + corners)
        for side, (down, right) in enumerate(MOVES):
            is_open = action >= 0 and side in DOORS[action]
            middle, along = centre + half * np.array([right, down]), half * np.array([down, right])
            for first, last in [(-1, -0.7), (0.7, 1)] if is_open else [(-1, 1)]:
                walls.append([middle + first * along, middle + last * along])
    axes.add_collection(PolyCollection(floors, facecolors=PALE))
    axes.add_collection(
        LineCollection(walls, colors=INK, linewidths=min(9 / maze.size, 2), capstyle="projecting")
    )


def _draw_journey(axes: "Axes", maze: Maze, layer: int, path: StatePath, whole: bool) -> None:
    scale = min(7 / maze.size, 1.6)
    if not whole:  # earlier legs went through other doors
        rows, columns = zip(*_cells(maze, path, None), strict=True)
        axes.plot(columns, rows, ":", color=MUTED, linewidth=2 * scale)
    rows, columns = zip(*_cells(maze, path, layer), strict=True)
    axes.plot(columns, rows, color=BLUE, linewidth=3 * scale, solid_capstyle="round")
    axes.plot(columns[0], rows[0], "o", color=BLUE, markersize=8 * scale)
    axes.plot(columns[-1], rows[-1], "s", color=ORANGE, markersize=21 * scale)
    for row, column, value in _untaken(maze, layer):
        axes.plot(column, row, "o", color=GOLD, markersize=17 * scale)
        axes.text(column, row, f"{value:.2g}", ha="center", va="center_baseline", size=10 * scale)
    axes.set_title(_title(maze, layer), color=INK, size=11)
