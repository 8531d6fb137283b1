"""Finding installed fonts for the characters that Matplotlib's default font lacks."""

import os
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager

_UNASSIGNED = 0x0378  # a font with a glyph for this code point draws placeholders


def can_draw(letter: str) -> bool:
    """Whether any installed font has a glyph for the character."""
    return ord(letter) in _codes(fontManager.findfont(FontProperties())) or bool(_family(letter))


def with_fallbacks(font: FontProperties, text: str) -> FontProperties:
    """The font, followed by the families that Matplotlib is to fall back on for this text."""
    own = _codes(fontManager.findfont(font))
    needed = [_family(letter) for letter in text if letter.isprintable() and ord(letter) not in own]
    extended = font.copy()
    extended.set_family(list(dict.fromkeys([*font.get_family(), *filter(None, needed)])))
    return extended


@cache
def _family(letter: str) -> str | None:
    return next((name for name, path in _installed().items() if ord(letter) in _codes(path)), None)


@cache
def _codes(path: str) -> frozenset[int]:
    font = font_manager.get_font(path)
    return frozenset(() if font.get_char_index(_UNASSIGNED) else font.get_charmap())


@cache
def _installed() -> dict[str, str]:
    """The file of each family's regular face, with sans-serif families first."""
    # Matplotlib lists the system's fonts once, and never notices those that are installed later.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # a damaged font, or one of bitmaps
            fontManager.addfont(path)
    faces = [font for font in fontManager.ttflist if os.path.exists(font.fname)]
    faces.sort(
        key=lambda font: (
            font.style != "normal" or font.weight not in (400, "normal"),
            "Sans" not in font.name,
            font.name,
        )
    )
    files: dict[str, str] = {}
    for font in faces:
        files.setdefault(font.name, font.fname)
    return files
