"""A plain table of numbers."""

import math
import os
from itertools import zip_longest

import numpy as np

from counterplay.core.checks import Floats, shown
from counterplay.core.readers import files


def number(cell: str) -> float:
    """The value of `0.25`, `0,25` or `25%`, and NaN for anything else."""
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
    except ValueError:
        return math.nan


def read_table(path: str | os.PathLike[str]) -> Floats:
    """`[row, column]`, without titles and names above, row numbers, or empty rows and columns."""
    with files.reading(path, (".csv", ".tsv", ".txt")) as file:
        lines = files.lines(file)
        head = [line[:1000] for line in lines[: files.HEAD]]
        separator = max(
            files.SEPARATORS, key=lambda s: sum(_count(files.cells(x, s)) for x in head)
        )
        rows = _without_margins(list(files.rows(lines, separator)))
        if not rows:
            raise ValueError("it holds no numbers")
        columns = [c for c in zip_longest(*(row for _, row in rows), fillvalue="") if any(c)]
        table = np.array([list(map(number, column)) for column in columns]).T
        for row, column in np.argwhere(np.isnan(table))[:1]:
            raise files.fault(rows[row][0], f"expected a number, got {shown(columns[column][row])}")
        return table


def _without_margins(rows: list[files.Row]) -> list[files.Row]:
    """Drop the rows above the numbers, and the row numbers that pandas and R write unnamed."""
    first = next((n for n, (_, cells) in enumerate(rows) if _count(cells)), len(rows))
    for header in range(max(first - 1, 0), min(first + 1, len(rows) - 1)):
        names, body = rows[header][1], rows[header + 1 :]
        if not names[0] and all(names[1:]) and len(names) == len(body[0][1]):
            offsets = {number(cells[0]) - n for n, (_, cells) in enumerate(body)}
            if offsets in ({0}, {1}):
                return [(line, cells[1:]) for line, cells in body]
    return rows[first:]


def _count(cells: list[str]) -> int:
    return sum(not math.isnan(number(cell)) for cell in cells)
