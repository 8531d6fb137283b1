"""A plain table of numbers."""

import math
import os
from itertools import dropwhile, zip_longest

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
    """`[row, column]`, without titles and names above the numbers, or empty rows and columns."""
    with files.reading(path, (".csv", ".tsv", ".txt")) as file:
        lines = files.lines(file)
        head = [line[:1000] for line in lines[: files.HEAD]]
        separator = max(
            files.SEPARATORS, key=lambda s: sum(_count(files.cells(x, s)) for x in head)
        )
        rows = list(dropwhile(lambda row: not _count(row[1]), files.rows(lines, separator)))
        if not rows:
            raise ValueError("it holds no numbers")
        columns = [c for c in zip_longest(*(row for _, row in rows), fillvalue="") if any(c)]
        table = np.array([list(map(number, column)) for column in columns]).T
        for row, column in np.argwhere(np.isnan(table))[:1]:
            raise files.fault(rows[row][0], f"expected a number, got {shown(columns[column][row])}")
        return table


def _count(cells: list[str]) -> int:
    return sum(not math.isnan(number(cell)) for cell in cells)
