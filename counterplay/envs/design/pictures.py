"""A maze as a picture or as text."""

from collections.abc import Sequence

import numpy as np

from counterplay.core.design.families import Cells
from counterplay.core.design.layouts import Layout
from counterplay.envs import tiles
from counterplay.envs.canvas import BLUE, INK, PALE, Picture, StatePath
from counterplay.envs.tiles import WHITE, Box, Sprite, Stroke, disc

_GREEN, _RED, _GLOW = "#38a169", "#f0592b", "#fdba4d"
_PATHS = (BLUE, "#805ad5")


def _ground(colour: str) -> Box:
    return Box(colour, -0.96, -0.96, 0.96, 0.96, 0.14)


_WAVES = tuple(
    Stroke(_GLOW, 0.055, 0.3 * x, y + 0.09 * (-1) ** x, 0.3 * x + 0.3, y - 0.09 * (-1) ** x)
    for y in (-0.45, 0, 0.45)
    for x in range(-2, 2)
)
_WALL: Sprite = (_ground(INK),)
_LAVA: Sprite = _ground(_RED), *_WAVES
_GOAL: Sprite = _ground(_GREEN), disc(WHITE, 0.62), disc(_GREEN, 0.48), disc(WHITE, 0.2)
_START: Sprite = Box(INK, -0.27, -0.27, 0.27, 0.27, 0.05), Box(WHITE, -0.19, -0.19, 0.19, 0.19)
_GROUNDS = (  # by 3·wall + lava + 2·goal
    (_ground(PALE),), _LAVA, _GOAL, _WALL, (*_WALL, disc(_RED, 0.25)), (*_WALL, disc(_GREEN, 0.25)),
)  # fmt: skip
_KEYS = (
    (_WALL, "wall"),
    (_LAVA, "lava"),
    (_GOAL, "goal"),
    ((Box(INK, -0.6, -0.6, 0.6, 0.6, 0.1), Box(WHITE, -0.4, -0.4, 0.4, 0.4)), "start"),
    ((Stroke(BLUE, 0.2, -0.7, 0, 0.5, 0), disc(BLUE, 0.45, 0.5)), "path"),
)


def maze(
    mode: str | None, layout: Layout, walls: Cells, paths: Sequence[StatePath], title: str
) -> Picture:
    """Text in mode `ansi`, and else pixels."""
    if mode == "ansi":
        return _text(layout, walls, paths, title)
    return tiles.frame([board(layout, walls, paths)], [title], _KEYS)


def board(layout: Layout, walls: Cells, paths: Sequence[StatePath]) -> tiles.Board:
    """The maze alone. A dot on a wall shows the goal or the lava that it covers."""
    columns, sprites, ends = walls.shape[1], tiles.Sprites(), []
    for number, path in enumerate(paths):
        cells, colour = [divmod(int(state), columns) for state in path], _PATHS[number % 2]
        offset = 0.8 * (number - (len(paths) - 1) / 2) / len(paths)
        tiles.put_path(sprites, cells, colour, 0.09, offset)
        ends.append((cells[-1], colour, offset))
    tiles.put(sprites, divmod(layout.family.origin, columns), _START)
    radius = 0.34 if len(paths) == 1 else 0.22
    for cell, colour, offset in ends:
        rim, dot = disc(WHITE, radius + 0.07, offset, offset), disc(colour, radius, offset, offset)
        tiles.put(sprites, cell, (rim, dot))
    return tiles.Board(_GROUNDS, 3 * walls + layout.lava + 2 * layout.goals, sprites)


def _text(layout: Layout, walls: Cells, paths: Sequence[StatePath], title: str) -> str:
    marks = np.full(walls.size, ".")
    for path in paths:
        marks[path] = "*"
    marks[layout.family.origin] = "S"
    grid = np.select([walls, layout.lava, layout.goals], list("#LG"), marks.reshape(walls.shape))
    grid.flat[[path[-1] for path in paths]] = "@"
    legend = "# wall   L lava   G goal   S start   * path   @ its end"
    return "\n".join([title, *map("".join, grid), legend]) + "\n"
