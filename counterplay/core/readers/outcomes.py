"""Who won each row of a log, however it says so."""

import math
import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Floats, shown
from counterplay.core.readers import files
from counterplay.core.readers.frames import Column, Frame, key
from counterplay.core.readers.numbers import MISSING, column_values

LEFT, TIE, RIGHT, OPEN = 1, 0, -1, 2
Outcomes = NDArray[np.int8]

_TIES = {"tie", "tied", "draw", "drawn", "bothbad", "bothgood", "both", "neither", "equal"}
_SCORE = re.compile(r"(\d+(?:\.5)?|½|1/2) ?[-:–] ?(\d+(?:\.5)?|½|1/2)")
_MAX_AMOUNT = 1e12
_YES_NO = dict.fromkeys(["true", "t", "yes", "y"], "1")
_YES_NO |= dict.fromkeys(["false", "f", "no", "n"], "0")


def is_tie(text: str) -> bool:
    """Whether it is a word for a tie, with or without a remark in brackets."""
    return key(text.partition("(")[0]) in _TIES


def from_winner(
    frame: Frame, columns: Mapping[str, Column], sides: tuple[str, str], tied: NDArray[np.bool_]
) -> Outcomes:
    """By a column that names an arm, a side or a tie. A row in which it is empty stays open."""
    left, right, winner = (columns[role] for role in ("left", "right", "winner"))
    names = {"": 0}

    def spelt(column: Column, spelling: object) -> np.ndarray:
        return column.map(lambda text: names.setdefault(spelling(text), len(names)), np.int32)  # type: ignore[operator]

    def means(*words: str) -> NDArray[np.bool_]:
        return winner.map(lambda text: key(text) in words, bool)

    known = {_loose(text) for column in (left, right) for text in column.texts}
    says_left, says_right = np.zeros((2, len(winner.codes)), bool)
    for spelling in (files.tidy, _loose) * any(_loose(text) in known for text in winner.texts):
        said, free = spelt(winner, spelling), ~(says_left | says_right)
        free &= said > 0
        says_left |= free & (said == spelt(left, spelling))
        says_right |= free & (said == spelt(right, spelling))
    says_left |= means(key(left.name))
    says_right |= means(key(right.name))

    def is_a_tie(text: str) -> bool:
        return is_tie(text) or (key(text).startswith("tie") and _loose(text) not in known)

    blanks = MISSING - known if "left_score" in columns else {""}
    empty = winner.map(lambda text: text.casefold() in blanks, bool)
    tie = winner.map(is_a_tie, bool) & ~says_left & ~says_right
    if not (says_left | says_right | tie | empty | tied).all():
        # Short words are tried last, as an arm may be named `A` or `1`.
        short = winner.map(lambda text: short_word(text, sides), np.int8)
        says_left, says_right = says_left | (short == LEFT), says_right | (short == RIGHT)
        tie |= (short == TIE) & ~says_left & ~says_right
    if (both := says_left & says_right).any():
        frame.refuse(
            both & (spelt(left, files.tidy) != spelt(right, files.tidy)),
            lambda row: f"winner {shown(winner.text(row))} could mean either arm; rename the arms",
        )
    frame.refuse(
        ~(says_left | says_right | tie | empty | tied),
        lambda row: (
            f"{winner.name} must be {shown(left.name)}, {shown(right.name)}, 'tie', "
            f"{shown(left.text(row))} or {shown(right.text(row))}, got {shown(winner.text(row))}"
        ),
    )
    outcomes = says_left.astype(np.int8) - says_right
    outcomes[empty] = OPEN
    return outcomes


def from_scores(frame: Frame, left: Column, right: Column, needed: NDArray[np.bool_]) -> Outcomes:
    """The higher score wins. A row with neither stays open, and so does one that is not needed."""
    outcomes = np.full(len(needed), OPEN, np.int8)
    if needed.any():
        blank = [own.map(lambda text: text.casefold() in MISSING, bool) for own in (left, right)]
        played = needed & ~(blank[0] & blank[1])
        values = [
            column_values(own.texts, own.name, frame.separator)[own.codes] for own in (left, right)
        ]
        for column, scores in zip((left, right), values, strict=True):
            _refuse(frame, column, played & ~np.isfinite(scores), "a number")
        outcomes[played] = (values[0] > values[1])[played].astype(np.int8)
        outcomes[played & (values[0] < values[1])] = RIGHT
    return outcomes


def amounts(frame: Frame, column: Column, blank: float = math.nan) -> Floats:
    """`[row]`, counts or weights, of which true and false are 1 and 0."""
    texts = [_YES_NO.get(text.casefold(), text) for text in column.texts]
    values = np.where(
        [text == "" for text in texts], blank, column_values(texts, column.name, frame.separator)
    )
    wrong = ~((values >= 0) & (values <= _MAX_AMOUNT))
    _refuse(frame, column, wrong[column.codes], f"a number from 0 to {_MAX_AMOUNT:g}")
    return values[column.codes]


def _refuse(frame: Frame, column: Column, wrong: NDArray[np.bool_], rule: str) -> None:
    frame.refuse(wrong, lambda row: f"{column.name} must be {rule}, got {shown(column.text(row))}")


def _loose(name: str) -> str:
    return "_".join(files.folded(name).replace("-", " ").split())


def short_word(text: str, sides: tuple[str, str] = ("left", "right")) -> int:
    """What `home`, `H`, `A`, `white wins`, `2-1` or `½-½` says."""
    if is_tie(text):
        return TIE
    if score := _SCORE.fullmatch(text):
        first, second = (0.5 if each in ("½", "1/2") else float(each) for each in score.groups())
        return int(np.sign(first - second))
    words = {"left": LEFT, "right": RIGHT, sides[0]: LEFT, sides[1]: RIGHT}
    words |= {"modela": {"a": LEFT, "b": RIGHT}, "home": {"h": LEFT, "d": TIE, "a": RIGHT}}.get(
        sides[0], {}
    )
    signed = text.startswith(("-", "−"))
    return OPEN if signed else words.get(re.sub(r"(wins?|won)$", "", key(text)), OPEN)
