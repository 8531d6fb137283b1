"""A square matrix of probabilities or of wins, as a table or a NumPy file."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from counterplay.core.checks import Floats, shown
from counterplay.core.dueling.comparisons import Tally
from counterplay.core.dueling.preferences import Preferences
from counterplay.core.problems import MAX_ARMS
from counterplay.core.readers import arrays, files, roles, tables
from counterplay.core.readers.files import Row, fault
from counterplay.core.readers.numbers import MISSING, number, reader

if TYPE_CHECKING:
    import pandas as pd

# How far from 1 a pair may sum: thirds cut to two decimals, 0.33 and 0.66, pass.
ROUNDING = 0.01 + 1e-6
BLANKS = {"", "-", "--", "–", "—", "x", "na", "n/a", "#n/a", "nan"}


class NoMatrixError(ValueError):
    """A table does not have the shape of a matrix."""


def read_npy(file: Path) -> Preferences | Tally:
    """The matrix in a `.npy` file. Nothing is unpickled, or loaded before its shape is known."""
    array = arrays.read_npy(file)
    square = array.ndim == 2 and array.shape[0] == array.shape[1]
    if not (square and 2 <= len(array) <= MAX_ARMS and array.dtype.kind in "biuf"):
        raise ValueError(
            f"expected a square matrix of real numbers for 2 to {MAX_ARMS:,} arms, "
            f"got shape {array.shape} and dtype {array.dtype}"
        )
    return _meaning(np.array(array, np.float64), None, [f"row {a}" for a in range(len(array))])


def read_table(lines: list[str]) -> Preferences | Tally:
    """The matrix in a table, which may have a title, its size, a header row and labels."""
    separator = _separator(lines)
    names, rows = _split_names(_grid(lines, separator))
    matrix = np.array([[number(cell) for cell in row] for _, row in rows])
    for a, b in np.argwhere(np.isnan(matrix)):
        line, row = rows[a]
        if a != b or row[b].casefold() not in BLANKS:
            raise fault(line, f"P[{a}, {b}] must be a number, got {shown(row[b])}")
    if np.nanmax(matrix) > 1 + ROUNDING:  # counts, in which a mark may stand for thousands
        read = reader((cell for _, row in rows for cell in row), separator, lambda _: "the matrix")
        matrix = np.array([[read(cell) for cell in row] for _, row in rows])
    return _meaning(matrix, names, [f"line {line}" for line, _ in rows])


def from_frame(data: "pd.DataFrame") -> Preferences | Tally | None:
    """The matrix in a DataFrame, or None if it is not square. Rows are matched by name."""
    if data.ndim != 2 or data.shape[1] - len(data) not in (0, 1) or len(data) < 2:
        return None
    if not any(dtype.kind in "biuf" for dtype in data.dtypes) and is_text(
        list(map(str, data.iloc[-1]))
    ):
        return None
    matrix, labels, header = tables.from_frame(data, gaps=True)
    if matrix.shape[0] != matrix.shape[1]:
        return None
    if labels and header and sorted(labels) == sorted(header):
        matrix = matrix[np.argsort(labels)[np.argsort(np.argsort(header))]]
    elif labels and header and set(labels) & set(header):
        raise ValueError(f"the rows are {shown(labels)}, but the columns are {shown(header)}")
    names = header or labels
    places = [f"row {shown(name)}" for name in names or range(len(matrix))]
    return _meaning(matrix, names, places)


def _meaning(matrix: Floats, names: list[str] | None, places: list[str]) -> Preferences | Tally:
    """Probabilities, percentages, or counts of wins in which a tie is half a win."""
    apart = ~np.eye(len(matrix), dtype=bool)
    entries, sums, diagonal = matrix[apart], (matrix + matrix.T)[apart], matrix.diagonal()
    blank = (np.isnan(diagonal) | (diagonal == 0)).all()
    whole = (entries == entries.round()).all()
    halves = (2 * entries == (2 * entries).round()).all() and (sums == sums.round()).all()
    are_counts = blank and (entries >= 0).all() and (whole or halves) and np.isfinite(sums).all()
    if not (are_counts and (sums != 1).any()):
        in_percent = (abs(sums - 100) <= 100 * ROUNDING).all()
        return _preferences(matrix / (100 if in_percent else 1), names, places)
    if (abs(sums - 100) <= 1).all():
        message = "the matrix is read as wins in 100 duels a pair; if it holds percentages, put 50"
        warnings.warn(f"{message} on its diagonal", RuntimeWarning, stacklevel=2)
    numbered = [str(arm) for arm in range(len(matrix))]
    return Tally(names or numbered, np.where(apart, matrix, 0), np.zeros_like(matrix))


def _preferences(matrix: Floats, names: list[str] | None, places: list[str]) -> Preferences:
    """Fill a diagonal that was left out, and undo rounding. `places` says where each row is."""
    diagonal = matrix.diagonal()
    np.fill_diagonal(matrix, np.where(np.isnan(diagonal) | (diagonal == 0), 0.5, diagonal))
    for a, b in np.argwhere(~((matrix >= 0) & (matrix <= 1)))[:1]:
        raise ValueError(f"{places[a]}: P[{a}, {b}] must be from 0 to 1, got {matrix[a, b]:g}")
    sums = matrix + matrix.T
    for a, b in np.argwhere(abs(sums - 1) > ROUNDING)[:1]:
        if a == b:
            raise ValueError(f"{places[a]}: P[{a}, {a}] must be 0.5 or blank, got {matrix[a, a]:g}")
        raise ValueError(
            f"{places[a]}: P[{a}, {b}] = {matrix[a, b]:g} and P[{b}, {a}] = {matrix[b, a]:g} "
            f"({places[b]}) must sum to 1"
        )
    return Preferences(matrix / sums, names)


def _grid(lines: list[str], separator: str) -> list[Row]:
    """Rows of one length, without the titles above them or empty columns beside them."""
    rows = list(islice(files.rows(lines, separator), files.HEAD + MAX_ARMS))
    start = 0
    while start < len(rows) - 1 and _is_title(rows[start][1], rows[start + 1][1]):
        start += 1
    if rows:
        start += _is_size(rows[start][1], len(rows) - start - 1)
    if len(rows) - start < 2:
        raise _neither(rows[0][0] if rows else 1, shown(rows[0][1]) if rows else "no values")
    if not any(any(map(str.isdigit, "".join(row))) for _, row in rows[start + 1 :]):
        raise _neither(rows[start][0], "no numbers")
    rows = rows[start:]
    width = len(rows[1][1])
    if len(rows[0][1]) == width - 1 and is_text(rows[0][1]):  # R writes no corner cell.
        rows[0][1].insert(0, "")
    for line, row in rows:
        files.check_arms(line, sum(map(bool, row)) - 1)  # One cell may be a label.
    columns = [c for c in zip_longest(*(row for _, row in rows), fillvalue="") if any(c)]
    cells = zip(*columns, strict=True)
    return [(line, list(row)) for (line, _), row in zip(rows, cells, strict=True)]


def _separator(lines: list[str]) -> str:
    """The separator that finds the most probabilities at the top of the file, or else numbers."""

    def entries(separator: str) -> tuple[int, int]:
        rows = (files.cells(line[:1000], separator) for line in lines[: files.HEAD])
        values = [number(cell) for row in rows if len(row) > 1 for cell in row]
        chances = sum(0 <= value <= 1 for value in values)
        return chances, 0 if chances else sum(value >= 0 for value in values)

    best = max(files.SEPARATORS, key=entries)
    return best if any(entries(best)) else ","


def _is_size(row: list[str], rows_below: int) -> bool:
    """Whether it is a line `3` or `3 3` above three rows, which may have a header."""
    filled = [cell for cell in row if cell]
    sizes = {str(rows_below), str(rows_below - 1)} - {"0", "1"}
    return len(filled) <= 2 and len(set(filled)) == 1 and filled[0] in sizes and bool(row[0])


def _split_names(rows: list[Row]) -> tuple[list[str] | None, list[Row]]:
    """The arms' names, if the table gives them, and its entries in the order of those names."""
    first_line, top = rows[0]
    side = [row[0] for _, row in rows]
    # Names can be numbers. They then show by standing on both edges, or by the table's shape.
    both = 2 <= len(set(top[1:])) == len(top) - 1 and sorted(top[1:]) == sorted(side[1:])
    # The edges of rock-paper-scissors match too, but as P[0, a] + P[a, 0] = 1.
    sums = (number(a) + number(b) for a, b in zip(top[1:], side[1:], strict=False))
    both = both and not all(abs(total - 1) <= ROUNDING for total in sums)
    # So may those of a table of wins, whose corner is then a part of its diagonal.
    in_diagonal = top[0] and top[0].casefold() in BLANKS | {"0", "0.0"}
    both = both and not (in_diagonal and any(number(x) > 1 for _, row in rows[1:] for x in row[1:]))
    has_header = both or is_text(top) or (len(side) == len(top) + 1 and _is_numbering(top))
    has_labels = both or is_text(side) or (len(top) == len(side) + 1 and _is_numbering(side))
    header, labels = top[has_labels:], side[has_header:]
    if len(header) != len(labels) or len(header) < 2:
        shape = f"{len(labels):,}" if len(labels) <= MAX_ARMS else f"over {MAX_ARMS:,}"
        raise _neither(first_line, f"{shape} rows of {len(header):,} values, from {shown(top)} on")
    files.check_arms(first_line, len(header))
    body = [(line, row[has_labels:]) for line, row in rows[has_header:]]
    if not (has_header or has_labels):
        return None, body

    names = header if has_header else labels
    keys = [files.folded(name) for name in names]
    repeats = Counter(keys)
    for name, key in zip(names, keys, strict=True):
        if not name or repeats[key] > 1:
            raise fault(first_line, f"each arm needs a name of its own, got {shown(name)}")
    if has_header and has_labels:
        by_label = dict(zip(map(files.folded, labels), body, strict=True))
        if by_label.keys().isdisjoint(keys):
            raise _neither(first_line, f"the rows {shown(labels)} under other names")
        for name, key in zip(names, keys, strict=True):
            if key not in by_label:
                raise fault(first_line, f"the matrix has a column {shown(name)} but no such row")
        body = [by_label[key] for key in keys]
    return names, body


def _neither(line: int, found: str) -> NoMatrixError:
    expected = f"a square matrix or a log with {roles.EXPECTED}"
    return NoMatrixError(f"line {line}: found {found}; expected {expected}")


def is_labelled(header: list[str], rows: list[list[str]]) -> bool:
    """Whether two rows or more start with distinct names from the header, and hold numbers."""
    labels = {files.folded(row[0]) for row in rows}
    cells = (cell for row in rows for cell in row[1:] if cell.casefold() not in MISSING | BLANKS)
    is_named = labels <= set(map(files.folded, header[1:])) and 2 <= len(labels) == len(rows)
    return is_named and not any(math.isnan(number(cell)) for cell in cells)


def is_text(cells: Sequence[str]) -> bool:
    """Whether words outnumber numbers, so that one mistyped entry does not make a header."""
    numbers = sum(not math.isnan(number(cell)) for cell in cells)
    words = sum(cell.casefold() not in BLANKS for cell in cells) - numbers
    return words > numbers


def _is_numbering(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and not any(0 < number(cell) < 1 for cell in cells)


def _is_title(row: list[str], below: list[str]) -> bool:
    """Whether a row is words that cannot be the header: too few, or with more words below."""
    too_few = sum(map(bool, row)) < max(2, sum(map(bool, below)) - 1)
    return is_text(row) and (too_few or is_text(below))
