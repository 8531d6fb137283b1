"""A square matrix of probabilities, as a table or a NumPy file."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path
from tokenize import TokenError

import numpy as np

from counterplay.core.checks import Floats, shown
from counterplay.core.dueling.preferences import Preferences
from counterplay.core.problems import MAX_ARMS
from counterplay.core.readers import files, logs
from counterplay.core.readers.files import Row, fault
from counterplay.core.readers.tables import number

# How far from 1 a pair may sum: thirds cut to two decimals, 0.33 and 0.66, pass.
ROUNDING = 0.01 + 1e-6
BLANKS = {"", "-", "--", "–", "—", "x", "na", "n/a", "#n/a", "nan"}


def from_npy(file: Path) -> Preferences:
    """The matrix in a `.npy` file. Nothing is unpickled, or loaded before its shape is known."""
    try:
        array = np.lib.format.open_memmap(file, mode="r")
    except (ValueError, SyntaxError, OverflowError, TokenError):
        raise ValueError("not a whole .npy file of numbers; write it with numpy.save") from None
    square = array.ndim == 2 and array.shape[0] == array.shape[1]
    if not (square and 2 <= len(array) <= MAX_ARMS and array.dtype.kind in "biuf"):
        raise ValueError(
            f"expected a square matrix of real numbers for 2 to {MAX_ARMS:,} arms, "
            f"got shape {array.shape} and dtype {array.dtype}"
        )
    return _preferences(np.array(array, np.float64), None, [f"row {a}" for a in range(len(array))])


def from_table(lines: list[str]) -> Preferences:
    """The matrix in a table, which may have a title, a header row and a column of labels."""
    names, rows = _split_names(_grid(lines))
    matrix = np.array([[number(cell) for cell in row] for _, row in rows])
    for a, b in np.argwhere(np.isnan(matrix)):
        line, row = rows[a]
        if a != b or row[b].casefold() not in BLANKS:
            raise fault(line, f"P[{a}, {b}] must be a number, got {shown(row[b])}")
    return _preferences(matrix, names, [f"line {line}" for line, _ in rows])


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


def _grid(lines: list[str]) -> list[Row]:
    """Rows of one length, without the titles above them or empty columns beside them."""
    rows = list(islice(files.rows(lines, _separator(lines)), files.HEAD + MAX_ARMS))
    start = 0
    while start < len(rows) - 1 and _is_title(rows[start][1], rows[start + 1][1]):
        start += 1
    if len(rows) - start < 2:
        raise _neither(rows[0][0] if rows else 1, shown(rows[0][1]) if rows else "no values")
    rows = rows[start:]
    width = len(rows[1][1])
    if len(rows[0][1]) == width - 1 and _is_text(rows[0][1]):  # R writes no corner cell.
        rows[0][1].insert(0, "")
    for line, row in rows:
        files.check_arms(line, sum(map(bool, row)) - 1)  # One cell may be a label.
    columns = [c for c in zip_longest(*(row for _, row in rows), fillvalue="") if any(c)]
    cells = zip(*columns, strict=True)
    return [(line, list(row)) for (line, _), row in zip(rows, cells, strict=True)]


def _separator(lines: list[str]) -> str:
    """The separator that finds the most probabilities at the top of the file."""

    def entries(separator: str) -> int:
        rows = (files.cells(line[:1000], separator) for line in lines[: files.HEAD])
        return sum(0 <= number(cell) <= 1 for row in rows for cell in row)

    best = max(files.SEPARATORS, key=entries)
    return best if entries(best) else ","


def _split_names(rows: list[Row]) -> tuple[list[str] | None, list[Row]]:
    """The arms' names, if the table gives them, and its entries in the order of those names."""
    first_line, top = rows[0]
    side = [row[0] for _, row in rows]
    # Names can be numbers. They then show by standing on both edges, or by the table's shape.
    both = 2 <= len(set(top[1:])) == len(top) - 1 and sorted(top[1:]) == sorted(side[1:])
    # The edges of rock-paper-scissors match too, but as P[0, a] + P[a, 0] = 1.
    sums = (number(a) + number(b) for a, b in zip(top[1:], side[1:], strict=False))
    both = both and not all(abs(total - 1) <= ROUNDING for total in sums)
    has_header = both or _is_text(top) or (len(side) == len(top) + 1 and _is_numbering(top))
    has_labels = both or _is_text(side) or (len(top) == len(side) + 1 and _is_numbering(side))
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
        for name, key in zip(names, keys, strict=True):
            if key not in by_label:
                raise fault(first_line, f"the matrix has a column {shown(name)} but no such row")
        body = [by_label[key] for key in keys]
    return names, body


def _neither(line: int, found: str) -> ValueError:
    return fault(line, f"found {found}; expected a square matrix or a log with {logs.EXPECTED}")


def _is_text(cells: Sequence[str]) -> bool:
    """Whether words outnumber numbers, so that one mistyped entry does not make a header."""
    numbers = sum(not math.isnan(number(cell)) for cell in cells)
    words = sum(cell.casefold() not in BLANKS for cell in cells) - numbers
    return words > numbers


def _is_numbering(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and not any(0 < number(cell) < 1 for cell in cells)


def _is_title(row: list[str], below: list[str]) -> bool:
    """Whether a row is words that cannot be the header: too few, or with more words below."""
    too_few = sum(map(bool, row)) < max(2, sum(map(bool, below)) - 1)
    return _is_text(row) and (too_few or _is_text(below))
