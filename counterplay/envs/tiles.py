"""Grids as pictures, put together from square tiles in NumPy.

`Board` and `frame` draw for people: a tile is a stack of shapes, painted once and then cached.
`small_picture` draws for networks: four pixels a cell, for one grid or a batch.
"""

import functools
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Floats, Integers
from counterplay.core.grids import MOVES
from counterplay.envs.canvas import INK, Frame

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

Cell = tuple[int, int]  # row, column
Planes = NDArray[np.float32]
Shares = NDArray[np.uint16]

WHITE = "#ffffff"
STAMP = 4  # pixels a cell in a small picture: the stride of the Nature CNN's first layer

_SIDES = {move: side for side, move in enumerate(MOVES)}
_BOARD, _SHARED_BOARD, _MOST_BOARD = 336, 280, 1280  # pixels: alone, beside others, and at most
_LEAST_TILE, _LEGIBLE_TILE, _MOST_TILE = 4, 24, 72  # pixels
_MARGIN, _LINE, _LETTERS = 12, 24, 13  # pixels
_CACHED_LAYERS = 32  # of a tile's shapes, from the bottom: many paths may cross one cell
_LEAST_PICTURE = 36  # pixels: the Nature CNN takes no fewer


class Box(NamedTuple):
    """A rectangle with rounded corners. A tile spans −1 to 1, rightwards and downwards."""

    colour: str
    left: float = -2
    top: float = -2
    right: float = 2
    bottom: float = 2
    rounding: float = 0

    def cover(self, side: int) -> Floats:
        """`[side, side]`: the share of each pixel that the shape covers."""
        y, x = _coordinates(side)
        across = np.maximum(self.left - x, x - self.right) + self.rounding
        down = np.maximum(self.top - y, y - self.bottom) + self.rounding
        outside = np.hypot(across.clip(0), down.clip(0)) + np.maximum(across, down).clip(max=0)
        return _smoothed(outside - self.rounding, side)


class Stroke(NamedTuple):
    """All points within `radius` of the segment from `(x, y)` to `(to_x, to_y)`."""

    colour: str
    radius: float
    x: float
    y: float
    to_x: float
    to_y: float

    def cover(self, side: int) -> Floats:
        """`[side, side]`: the share of each pixel that the shape covers."""
        y, x = _coordinates(side)
        x, y, right, down = x - self.x, y - self.y, self.to_x - self.x, self.to_y - self.y
        along = ((x * right + y * down) / (right**2 + down**2 or 1)).clip(0, 1)
        return _smoothed(np.hypot(x - along * right, y - along * down) - self.radius, side)


class Label(NamedTuple):
    """Text in the middle of a tile, with letters `height` high."""

    colour: str
    text: str
    height: float

    def cover(self, side: int) -> Floats:
        """`[side, side]`: the share of each pixel that the shape covers."""
        return _lettering(self.text, max(self.height * side / 2, 1), side, side, bold=True)


Sprite = tuple[Box | Stroke | Label, ...]  # from the bottom to the top
Sprites = dict[Cell, Sprite]


def disc(colour: str, radius: float, x: float = 0, y: float = 0) -> Stroke:
    """A filled circle."""
    return Stroke(colour, radius, x, y, x, y)


def put(sprites: Sprites, cell: Cell, sprite: Sprite) -> None:
    """Lay a sprite on top of what a cell holds."""
    sprites[cell] = sprites.get(cell, ()) + sprite


def put_path(
    sprites: Sprites, cells: Sequence[Cell], colour: str, radius: float, offset: float = 0
) -> None:
    """Lay a line through neighbouring cells, `offset` to the right of their middles and below."""
    sides: dict[Cell, int] = {}  # a bit for each side that the line crosses
    for here, there in set(pairwise(cells)):
        if (side := _SIDES.get((there[0] - here[0], there[1] - here[1]))) is not None:
            sides[here] = sides.get(here, 0) | 1 << side
            sides[there] = sides.get(there, 0) | 1 << (side + 2) % 4
    for cell, crossed in sides.items():
        put(sprites, cell, _junction(crossed, colour, radius, offset))


class Board(NamedTuple):
    """A grid whose cells show `grounds[kinds[row, column]]`, with `sprites` on top.

    Attributes:
        extent: The pixels that its longer side should take.
    """

    grounds: tuple[Sprite, ...]
    kinds: Integers
    sprites: Mapping[Cell, Sprite]
    extent: int = _BOARD

    @property
    def side(self) -> int:
        """The pixels of a tile, an even number. A large board grows to stay legible."""
        cells = max(self.kinds.shape)
        legible = min(_LEGIBLE_TILE, _MOST_BOARD // cells)
        return min(max(self.extent // cells, legible, _LEAST_TILE), _MOST_TILE) // 2 * 2

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of its pixels."""
        return self.side * self.kinds.shape[0], self.side * self.kinds.shape[1], 3

    def pixels(self, out: Frame | None = None) -> Frame:
        """Draw it, into `out` if that is given."""
        out = np.empty(self.shape, np.uint8) if out is None else out
        side = self.side
        atlas, listed = _atlas(self.grounds, side), self.kinds.tolist()
        for row, kinds in enumerate(self.kinds):
            out[row * side : (row + 1) * side] = atlas.take(kinds, axis=1).reshape(side, -1, 3)
        for (row, column), sprite in self.sprites.items():
            tile = _tile(self.grounds[listed[row][column]] + sprite, side)
            out[row * side : (row + 1) * side, column * side : (column + 1) * side] = tile
        return out


def frame(
    boards: Sequence[Board], titles: Sequence[str], legend: Sequence[tuple[Sprite, str]] = ()
) -> Frame:
    """Boards of one size side by side, each below its title and all above a legend.

    The width and the height are even, as video encoders demand.
    """
    if len(boards) > 1:
        boards = [board._replace(extent=_SHARED_BOARD) for board in boards]
    height, width, _ = boards[0].shape
    panel, top = max(width, boards[0].extent) + 2 * _MARGIN, _LINE + _MARGIN // 2
    foot, left = _legend(tuple(legend), panel * len(boards)), (panel - width) // 2
    pixels = np.empty((top + height + len(foot), panel * len(boards), 3), np.uint8)
    pixels[: top - _LINE], pixels[top + height :] = 255, foot
    for number, (board, title) in enumerate(zip(boards, titles, strict=True)):
        column = pixels[: top + height, number * panel : (number + 1) * panel]
        column[top - _LINE : top] = _line(title, panel)
        column[top:, :left] = column[top:, left + width :] = 255
        board.pixels(column[top:, left : left + width])
    return pixels


def stamp(colour: str, art: str) -> Planes:
    """`[4, 4, 3]`: what a plane adds to a cell of a small picture, where `art` has a `#`.

    Args:
        art: Four rows with spaces between them, such as `".... .##. .##. ...."`.
    """
    marks = np.array([list(row) for row in art.split()]) == "#"
    return (marks[..., None] * _channels(colour)).astype(np.float32)


def small_shape(rows: int, columns: int) -> tuple[int, int, int]:
    """The shape of the small picture of a grid."""
    return max(STAMP * rows, _LEAST_PICTURE), max(STAMP * columns, _LEAST_PICTURE), 3


def small_picture(planes: np.ndarray, stamps: Planes) -> Frame:
    """`[…, height, width, 3]`: `planes[…, plane, row, column]` times `stamps[plane]`, summed.

    The ground is black, and a margin of it makes the picture at least 36 × 36. With odd numbers
    of rows and columns, the convolutions of SB3's `CnnPolicy` reach every pixel.
    """
    *batch, count, rows, columns = planes.shape
    cells = planes.reshape(-1, count, rows * columns).swapaxes(1, 2)
    tiles = np.matmul(cells, stamps.reshape(count, -1), dtype=np.float32)
    tiles = tiles.clip(0, 255, out=tiles).astype(np.uint8)
    pixels = tiles.reshape(-1, rows, columns, STAMP, STAMP * 3).swapaxes(2, 3)
    pixels = pixels.reshape(*batch, STAMP * rows, STAMP * columns, 3)
    height, width, _ = small_shape(rows, columns)
    if pixels.shape[-3:-1] == (height, width):
        return pixels
    top, left = (height - STAMP * rows) // 2, (width - STAMP * columns) // 2
    padded = np.zeros((*batch, height, width, 3), np.uint8)
    padded[..., top : top + STAMP * rows, left : left + STAMP * columns, :] = pixels
    return padded


@functools.lru_cache(256)
def _junction(crossed: int, colour: str, radius: float, offset: float) -> Sprite:
    return tuple(
        Stroke(colour, radius, offset, offset, offset + 2 * right, offset + 2 * down)
        for side, (down, right) in enumerate(MOVES)
        if crossed >> side & 1
    )


@functools.lru_cache(2048)
def _tile(sprite: Sprite, side: int) -> Frame:
    if not sprite:
        return np.full((side, side, 3), 255, np.uint8)
    below = min(len(sprite) - 1, _CACHED_LAYERS)
    pixels = _tile(sprite[:below], side)
    for shape in sprite[below:]:
        pixels = _painted(pixels, *_coat(shape, side))
    return pixels


@functools.lru_cache(16)
def _atlas(grounds: tuple[Sprite, ...], side: int) -> Frame:
    return np.stack([_tile(ground, side) for ground in grounds], axis=1)


@functools.lru_cache(256)
def _coat(shape: Box | Stroke | Label, side: int) -> tuple[Shares, Shares]:
    return _mixed(shape.colour, shape.cover(side))


@functools.lru_cache(256)
def _line(text: str, width: int) -> Frame:
    cover = _lettering(text, _LETTERS, width, _LINE)
    return _painted(np.full((_LINE, width, 3), 255, np.uint8), *_mixed(INK, cover))


@functools.lru_cache(16)
def _legend(entries: tuple[tuple[Sprite, str], ...], width: int) -> Frame:
    pixels = np.full((_MARGIN + _LINE * bool(entries), width, 3), 255, np.uint8)
    parts = []
    for sprite, name in entries:
        lettered = _line(name, width)
        inked = np.flatnonzero(lettered.min(axis=(0, 2)) < 255)
        icon = np.pad(_tile(sprite, _LINE - 8), ((4, 4), (0, 0), (0, 0)), constant_values=255)
        parts += [icon, lettered[:, inked[0] - 4 : inked[-1] + 10]]
    if parts:
        row = np.hstack(parts)[:, :width]
        left = (width - row.shape[1]) // 2
        pixels[_MARGIN // 2 : -_MARGIN // 2, left : left + row.shape[1]] = row
    return pixels


def _lettering(text: str, size: float, width: int, height: int, bold: bool = False) -> Floats:
    """`[height, width]`: the cover of centred text, which shrinks until it fits."""
    from PIL import Image, ImageDraw

    font = _font(size)
    if (length := font.getlength(text)) > width:
        font = _font(max(int(size * width / length), 1))
    image = Image.new("L", (width, height))
    for shift in range(1 + bold):
        middle = width / 2 + shift * size / 24, height / 2
        ImageDraw.Draw(image).text(middle, text, 255, font, "mm")
    return np.asarray(image) / np.float32(255)


@functools.lru_cache(32)
def _font(size: float) -> "FreeTypeFont":
    from PIL import ImageFont

    return cast("FreeTypeFont", ImageFont.load_default(size))


def _mixed(colour: str, cover: Floats) -> tuple[Shares, Shares]:
    """In 256ths, the share of each channel that shows through a coat of paint, and what it adds."""
    shares = np.rint(256 * cover)[..., None].repeat(3, axis=-1)
    return (256 - shares).astype(np.uint16), (shares * _channels(colour) + 128).astype(np.uint16)


def _painted(pixels: Frame, kept: Shares, added: Shares) -> Frame:
    return ((pixels * kept + added) >> 8).astype(np.uint8)


def _channels(colour: str) -> Planes:
    return np.array(list(bytes.fromhex(colour[1:])), np.float32)


def _coordinates(side: int) -> tuple[Floats, Floats]:
    middles = (2 * np.arange(side) + 1) / side - 1
    return middles[:, None], middles[None]


def _smoothed(distances: Floats, side: int) -> Floats:
    return (0.5 - distances * side / 2).clip(0, 1).astype(np.float32)
