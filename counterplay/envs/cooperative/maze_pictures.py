"""Maze-Maker as a picture and as text.

The doors depend on the prizes taken, so a whole journey has one panel for each of its legs.
"""

import functools
from collections.abc import Sequence

import numpy as np

from counterplay.core.checks import Integers
from counterplay.core.cooperative.maze_maker import DOORS, Maze
from counterplay.core.grids import MOVES
from counterplay.envs import tiles
from counterplay.envs.canvas import BLUE, GOLD, INK, ORANGE, PALE, Frame, StatePath
from counterplay.envs.tiles import WHITE, Box, Cell, Label, Sprite, Stroke, disc

_MAX_PANELS = 4
_GLYPHS = "└│┘┌─┐·"  # the two open doors, in the order of DOORS; the last stands for none
_LEGEND = "└ the open doors   @ cart   * path   1 prize"

_OPEN, _EARLIER, _TRIED, _PENALTY = "#b5e3c4", "#b4c3d3", "#7c3aed", "#d64550"
_WALL = 0.875  # from the middle of a room
_CART: Sprite = (
    Box(WHITE, -0.56, -0.44, 0.56, 0.36, 0.16),
    Box(ORANGE, -0.5, -0.38, 0.5, 0.3, 0.12),
    Box("#f6ad55", -0.38, -0.27, 0.38, -0.1, 0.06),
    *(disc(colour, radius, x, 0.33) for x in (-0.27, 0.27)
      for colour, radius in ((INK, 0.17), (WHITE, 0.06))),
)  # fmt: skip


def pixels(
    maze: Maze, doors: Integers, path: StatePath, whole: bool, move: int | None = None
) -> Frame:
    """Each cell is a room, with a gap in its wall for each open door.

    Args:
        move: The direction that the follower tried in the latest step of `path`.
    """
    states = np.asarray(path).tolist()
    layers, cells, boards = _layers_shown(maze, states, whole), _cells(maze, states), []
    tried = None if move is None else (*maze.locate(path[-2])[1:], move)
    for layer in layers:
        shown, leg = doors.reshape(-1, maze.size, maze.size)[layer], _leg(maze, states, layer)
        earlier = () if whole else cells[: leg.start + 1]
        boards.append(rooms(shown, _untaken(maze, layer), cells[leg], tried, earlier))
    titles = [_title(maze, layer) for layer in layers]
    for _ in range(len(layers), min(len(maze.prizes), _MAX_PANELS) if whole else 1):
        boards.append(tiles.Board(_ROOMS, np.full((maze.size, maze.size), -1), {}))
        titles.append("Not reached")
    return tiles.frame(boards, titles, KEYS[:-1] if move is None else KEYS)


def rooms(
    doors: Integers,
    prizes: Sequence[tuple[int, int, float | None]],
    path: Sequence[Cell],
    tried: tuple[int, int, int] | None = None,
    earlier: Sequence[Cell] = (),
) -> tiles.Board:
    """One board, for `tiles.frame`.

    Args:
        doors: `[row, column]`, the leader's actions, and −1 where there is none.
        prizes: `(row, column, value)` for each untaken prize. A hidden value is None.
        path: The cells that the cart has passed, ending with the one in which it stands.
        tried: `(row, column, direction)` of the follower's latest try.
        earlier: A path to draw faintly, such as that through the doors of other layers.
    """
    sprites: tiles.Sprites = {}
    tiles.put_path(sprites, earlier, _EARLIER, 0.07)
    tiles.put_path(sprites, path, BLUE, 0.1)
    tiles.put(sprites, path[0], (disc(BLUE, 0.22),))
    tiles.put(sprites, path[-1], _CART)
    for row, column, value in prizes:
        tiles.put(
            sprites, (row, column), _prize(value, 0.36 if (row, column) == path[-1] else 0.55)
        )
    if tried is not None:
        tiles.put(sprites, tried[:2], _arrow(tried[2]))
    return tiles.Board(_ROOMS, doors, sprites)


def text(maze: Maze, doors: Integers, path: StatePath, whole: bool) -> str:
    """Each cell is a glyph that points through its open doors, and then a mark."""
    blocks, states = [], np.asarray(path).tolist()
    for layer in _layers_shown(maze, states, whole):
        cells = _cells(maze, states[_leg(maze, states, layer)] if whole else states)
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


def _layers_shown(maze: Maze, path: list[int], whole: bool) -> list[int]:
    area = maze.size**2
    visited = list(dict.fromkeys(state // area for state in path))
    return visited[: min(len(maze.prizes), _MAX_PANELS)] if whole else visited[-1:]


def _cells(maze: Maze, path: list[int]) -> list[Cell]:
    size, area = maze.size, maze.size**2
    return [divmod(state % area, size) for state in path]


def _leg(maze: Maze, path: list[int], layer: int) -> slice:
    """The steps of the path in one layer, from the prize at which that begins."""
    area = maze.size**2
    steps = [step for step, state in enumerate(path) if state // area == layer]
    return slice(max(steps[0] - 1, 0), steps[-1] + 1)


@functools.lru_cache(1)
def _layers(maze: Maze) -> list[frozenset[int]]:
    return maze.layers


def _untaken(maze: Maze, layer: int) -> list[tuple[int, int, float]]:
    taken = _layers(maze)[layer]
    return [prize for number, prize in enumerate(maze.prizes) if number not in taken]


def _title(maze: Maze, layer: int) -> str:
    taken = [f"{maze.prizes[number][2]:g}" for number in sorted(_layers(maze)[layer])]
    return f"Prizes taken: {', '.join(taken) or 'none'}"


def _room(open_doors: Sequence[int]) -> Sprite:
    walls = []
    for side, (down, right) in enumerate(MOVES):
        x, y = _WALL * right, _WALL * down
        parts = [(_OPEN, -0.6, 0.6), (INK, -1, -0.62), (INK, 0.62, 1)]
        for colour, first, last in parts if side in open_doors else [(INK, -1, 1)]:
            ends = x + first * y, y + first * x, x + last * y, y + last * x
            walls.append(Stroke(colour, 0.055, *ends))
    return Box(PALE, -_WALL, -_WALL, _WALL, _WALL), *walls


@functools.lru_cache(256)
def _prize(value: float | None, radius: float) -> Sprite:
    text = "?" if value is None else f"{value:.3g}"
    face, rim, ink = (_PENALTY, "#a12b35", WHITE) if (value or 0) < 0 else (GOLD, "#c8961e", INK)
    height = radius * min(1.25, 2.6 / len(text))
    return disc(rim, radius), disc(face, 0.87 * radius), Label(ink, text, height)


@functools.cache
def _arrow(direction: int, tip: float = 0.88, length: float = 0.28) -> Sprite:
    down, right = MOVES[direction]
    x, y = tip * right, tip * down
    return tuple(
        Stroke(colour, length * width, x, y, x - length * (right + turn * down),
               y - length * (down + turn * right))
        for colour, width in ((WHITE, 0.55), (_TRIED, 0.36))
        for turn in (-1, 1)
    )  # fmt: skip


_ROOMS = (*map(_room, DOORS), (Box(PALE, -0.92, -0.92, 0.92, 0.92, 0.12),))
KEYS: tuple[tuple[Sprite, str], ...] = (
    ((Stroke(_OPEN, 0.18, 0, -0.7, 0, 0.7),), "open"),
    ((Stroke(INK, 0.18, 0, -0.7, 0, 0.7),), "shut"),
    ((Box(ORANGE, -0.9, -0.7, 0.9, 0.5, 0.2), disc(INK, 0.3, -0.5, 0.6), disc(INK, 0.3, 0.5, 0.6)),
     "cart"),
    (_prize(0, 0.85)[:2], "prize"),
    ((Stroke(BLUE, 0.2, -0.7, 0, 0.7, 0),), "path"),
    (_arrow(1, 0.35, 0.6), "tried"),
)  # fmt: skip
