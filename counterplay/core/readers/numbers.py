"""Numbers as people write them: with a decimal comma, a per cent sign, or digits in groups."""

import math
import re
import warnings
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from counterplay.core.checks import Floats, shown

MISSING = {"", "-", "--", "–", "—", "?", ".", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"}

_WIDE = str.maketrans("．，－＋％", ".,-+%")  # `float` knows the wide digits
_SPACED = re.compile(r"[-+−]?[1-9]\d{0,2}(?:[ \xa0\u202f'’]\d{3})+(?:[.,]\d+)?")
_GROUPED = {
    mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?:\{other}\d+)?%?")
    for mark, other in (",.", ".,")
}


def number(cell: str) -> float:
    """The value of `0.25`, `0,25`, `25%`, `1 200` or `1,200.5`, and NaN for anything else."""
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
    except ValueError:
        if not cell.isascii() and (narrow := cell.translate(_WIDE)) != cell:
            return number(narrow)
        if cell.startswith("−"):
            return -number(cell[1:].replace("−", "?"))
        if _SPACED.fullmatch(cell):
            return number(re.sub(r"[^-+\d.,]", "", cell))
        marks = (mark for mark, grouped in _GROUPED.items() if grouped.fullmatch(cell))
        return next((number(cell.replace(mark, "")) for mark in marks), math.nan)


def reader(
    cells: Iterable[str], separator: str, place: Callable[[str], str]
) -> Callable[[str], float]:
    """`number` for some cells that belong together, and that settle what `1,200` is among them.

    Args:
        separator: That of their file. Where it is the comma, a decimal comma is too unlikely to be
            assumed.
        place: Says where a cell stands.
    """
    doubtful: dict[str, str] = {}
    decimal: set[str] = set()
    for cell in cells:
        marks = [mark for mark in ",." if mark in cell]
        if not marks or (len(marks) == 1 and marks[0] in decimal) or math.isnan(number(cell)):
            continue
        if len(marks) == 2:
            decimal.add(max(marks, key=cell.rindex))
        elif not _GROUPED[marks[0]].fullmatch(cell):
            decimal.add(marks[0])
        elif cell.count(marks[0]) > 1:
            decimal.add(",.".replace(marks[0], ""))
        else:
            doubtful.setdefault(marks[0], cell)
    for mark, other in ",.", ".,":
        if mark in doubtful and decimal == {other}:
            return lambda cell, mark=mark: number(  # type: ignore[misc]
                cell.replace(mark, "") if _GROUPED[mark].fullmatch(cell) else cell
            )
    for mark, cell in doubtful.items():
        if mark not in decimal and (mark == "," or separator == ";"):
            message = (
                f"{place(cell)}: {shown(cell)} could have decimals or thousands; write numbers "
                "with no mark for thousands, and decimals with a point and not three places"
            )
            if separator == ",":
                raise ValueError(message)
            warnings.warn(f"{message}. It is read as {number(cell):g}", RuntimeWarning, 2)
    return number


def column_values(texts: Sequence[str], name: str, separator: str = ",") -> Floats:
    """The numbers in the cells of a log's column, and NaN for what is none."""
    return np.array(
        list(map(reader(texts, separator, lambda _: f"the column {shown(name)}"), texts))
    )
