"""A plain table of numbers."""

import math
import warnings
from itertools import zip_longest

import numpy as np

from counterplay.core.checks import Floats, shown
from counterplay.core.paths import FilePath
from counterplay.core.readers import files


def number(cell: str) -> float:
    """The value of `0.25`, `0,25` or `25%`, and NaN for anything else."""
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
    except ValueError:
        return math.nan


def read_table(path: FilePath) -> Floats:
    """`[row, column]`, without titles and names above, row labels, or empty rows and columns."""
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
    """Drop the rows above the numbers, and the row labels that pandas and R write unnamed."""
    first = next((n for n, (_, cells) in enumerate(rows) if _count(cells)), len(rows))
    if len(rows) < 2 or first == len(rows):
        return rows[first:]
    header = max(first - 1, 0)
    names, body = rows[header][1], rows[header + 1 :]
    if (first or _count_up(names[1:])) and _has_labels(names, [cells for _, cells in body]):
        return [(line, cells[1:]) for line, cells in body]
    if not first and _count_up(names) and any("." in cell for cell in body[0][1]):
        message = f"the first row, {shown(names)}, is read as numbers; if it holds names, remove it"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return rows[first:]


def _count_up(cells: list[str]) -> bool:
    """Whether these are the names that pandas gives to columns without any."""
    return cells == [str(n) for n in range(len(cells))]


def _has_labels(names: list[str], body: list[list[str]]) -> bool:
    """Whether only the first column has no name, and holds rising whole numbers or none."""
    if names[0] or not all(names[1:]) or len(names) != len(body[0]) or not body[0][0]:
        return False
    labels = np.array([number(cells[0]) for cells in body])
    return bool(
        np.isnan(labels).all() or ((labels == labels.round()).all() and (np.diff(labels) > 0).all())
    )


def _count(cells: list[str]) -> int:
    return sum(not math.isnan(number(cell)) for cell in cells)
