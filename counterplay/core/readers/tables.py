"""A plain table of numbers."""

import math
import re
import warnings
from itertools import pairwise, zip_longest
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from counterplay.core.checks import Floats, shown
from counterplay.core.readers import files, frames, numbers
from counterplay.core.readers.files import Row, fault
from counterplay.core.readers.numbers import MISSING, number
from counterplay.storage.paths import FilePath

if TYPE_CHECKING:
    import pandas as pd

_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0]+[!?]|N/?[AVD]|#+)|Err:\d+")
_DAMAGED = re.compile(r"\S?\d*[.,]+\d+\S{0,2}|\d+[.,]\S{0,3}")  # O.3, 0..3, 0.3x, 0.o
_R_ROW = re.compile(r'\s*"\d+"[^"]*$')
_VALUE = re.compile(r"-?\d+/\d+|[$€£] ?-?[\d.,]+|true|false", re.I)  # not read, but no label either
_R_NAME = re.compile(r"x|[VX]\d+")
_TOTALS = {"total", "totals", "grandtotal", "sum", "all", "average"}
_COUNTERS = {"index", "idx", "id", "row", "round", "step", "t", "time", "arm", "day"}


class Table(NamedTuple):
    """Numbers `[row, column]`, and the names of the rows and of the columns if there are any."""

    values: Floats
    row_names: list[str] | None = None
    column_names: list[str] | None = None


def read_table(path: FilePath) -> Floats:
    """`[row, column]`, without titles and names above, row labels, or empty rows and columns."""
    return named_table(path).values


def named_table(source: frames.TableLike) -> Table:
    """The same with its names, from a text or Parquet file, a DataFrame or a Series."""
    if frames.is_frame(source):
        with files.blaming("the DataFrame"):
            return from_frame(source)
    with files.reading(source, (*frames.TEXT, ".parquet")) as file:
        if file.suffix.lower() == ".parquet":
            return from_frame(frames.read_parquet(file))
        return _from_lines(files.lines(file))


def from_frame(data: "pd.DataFrame", gaps: bool = False) -> Table:
    """A first column of words holds labels.

    Args:
        gaps: Whether a cell may be missing, and is then NaN.
    """
    import pandas as pd

    data = data.to_frame() if data.ndim == 1 else data
    if data.shape[1] > 1:
        first = data.iloc[:, 0]
        words = first.dtype.kind == "M" or (
            all(isinstance(cell, str) for cell in first) and _are_words(list(first))
        )
        if words or _numbers_rows(str(data.columns[0]), list(map(str, first))):
            data = data.iloc[:, 1:].set_axis(first)
    values = np.empty(data.shape)
    for at, (name, cells) in enumerate(data.items()):
        missing = cells.isna().to_numpy(copy=True)
        if cells.dtype.kind in "biuf":
            values[:, at] = cells.to_numpy(float, na_value=math.nan)
        else:
            texts = [str(float(c) if isinstance(c, Real | np.bool_) else c).strip() for c in cells]
            values[:, at] = numbers.column_values(texts, str(name))
            missing |= np.array([text.casefold() in MISSING for text in texts], bool)
        for row in np.flatnonzero(np.isnan(values[:, at]) & ~(missing & gaps))[:1]:
            place = f"row {shown(data.index[row])}, column {shown(name)}"
            raise ValueError(f"{place}: expected a number, got {shown(cells.iloc[row])}")
    axes = [None if isinstance(a, pd.RangeIndex) else list(map(str, a)) for a in data.axes]
    _check_totals(*axes)
    return Table(values, *axes)


def _from_lines(lines: list[str]) -> Table:
    head = [line[:1000] for line in lines[: files.HEAD]]

    def numbers_found(separator: str) -> int:
        """Not those in a title, where they are among more words."""
        rows = [files.cells(line, separator) for line in head]
        return sum(_count(row) for row in rows if 2 * _count(row) >= sum(map(bool, row)))

    separator = max(files.SEPARATORS, key=numbers_found)
    rows = list(files.rows(lines, separator))
    first = next((n for n, (_, cells) in enumerate(rows) if _count(cells)), None)
    if first is None:
        raise ValueError("it holds no numbers")
    if first + 1 < len(rows) and _heads_labels(rows[first][1], rows[first + 1 :]):
        first += 1
    while first and _are_words([row[0] for _, row in rows[first:]]) and _lacks_values(rows[:first]):
        first -= 1
    above, body = rows[:first], rows[first:]
    header = above[-1][1] if above else []
    header, labels, body = _split_labels(header, body, bool(_R_ROW.match(lines[body[0][0] - 1])))
    columns = list(zip_longest(*(cells for _, cells in body), fillvalue=""))
    used = [at for at, column in enumerate(columns) if any(column)]
    has_names = used[-1] < len(header) and all(header[at] for at in used)
    _check_above(above, len(used))
    _check_totals(labels, header if has_names else None)
    _check_columns(body, used, header if has_names else [], separator)
    if len(used) == 1:
        _check_one_column(lines, body)
    if not has_names and len(body) > 1:
        _check_first_row(body[0][0], [columns[at][0] for at in used], body[1][1])

    def place(cell: str) -> str:
        return f"line {next(line for line, cells in body if cell in cells)}"

    read = numbers.reader((cell for at in used for cell in columns[at]), separator, place)
    table = np.array([list(map(read, columns[at])) for at in used]).T
    for row, column in np.argwhere(np.isnan(table))[:1]:
        raise fault(body[row][0], f"expected a number, got {shown(columns[used[column]][row])}")
    return Table(table, labels, [header[at] for at in used] if has_names else None)


def _heads_labels(cells: list[str], below: list[Row]) -> bool:
    """Whether a row that holds numbers is a header, as what stands over labels may be."""
    side = [row[0] for _, row in below]
    numbered = _counts_up(cells[1:]) and all(side)
    if numbered and not cells[0] and len(cells) == len(below[0][1]):
        return _are_words(side) or _are_an_index(side)
    return _are_words(side) and (not cells[0] or (numbered and sorted(side) == sorted(cells[1:])))


def _lacks_values(above: list[Row]) -> bool:
    """Whether the last of the rows above labelled ones is one of them, and not a title."""
    label, *values = above[-1][1]
    under_header = len(above) > 1 and all(above[-2][1][1:] or [""])
    is_empty = bool(label and values) and all(map(_is_missing, values))
    return is_empty and (under_header or all(values))


def _split_labels(
    header: list[str], body: list[Row], quoted: bool
) -> tuple[list[str], list[str] | None, list[Row]]:
    """Take off a first column that names or numbers the rows.

    Args:
        quoted: Whether the first row quotes its first cell alone, as R writes it.
    """
    side, width = [cells[0] for _, cells in body], len(body[0][1])
    if width < 2 or not all(side):
        return header, None, body
    no_corner = len(header) == width - 1 and all(header)  # as R writes it, or else a title
    if _are_words(side):
        labelled = True
    elif no_corner:
        labelled = _are_an_index(side) and (quoted or all(map(_R_NAME.fullmatch, header)))
    elif len(header) == width and all(header[1:]):
        labelled = _numbers_rows(header[0], side) if header[0] else _are_an_index(side)
    else:
        labelled = False
    if labelled:
        return header[not no_corner :], side, [(line, cells[1:]) for line, cells in body]
    is_likely = no_corner or (len(header) == width and frames.key(header[0]) in _COUNTERS)
    if _counts_up(side) and len(side) > 3 - 2 * is_likely:
        _warn(
            f"the first column, {shown(side)}, is read as numbers; if it holds row labels, remove "
            f"it, and if not, write its first as {side[0]}.0"
        )
    return header, None, body


def _check_above(above: list[Row], width: int) -> None:
    """A first row of numbers must not pass for names because it is broken."""
    for line, cells in above:
        filled = [cell for cell in cells if cell]
        broken = [cell for cell in filled if _is_missing(cell)]
        is_a_rule = line == above[0][0] and not any(map(str.isalnum, "".join(filled)))
        if len(broken) == len(filled) == width and not (is_a_rule and len(above) > 1):
            raise fault(line, f"expected a number, got {shown(broken[0])}")
        if len(filled) == width and all(map(_DAMAGED.fullmatch, filled)):
            _warn(f"line {line}, {shown(filled)}, is read as names; if it holds numbers, mend them")


def _check_columns(body: list[Row], used: list[int], names: list[str], separator: str) -> None:
    """An empty column is a margin, unless it has a name or stands between others."""
    for at in sorted(set(range(max(used[-1], len(names)))) - set(used)):
        name = names[at] if at < len(names) else ""
        if name and at < len(body[0][1]):
            raise ValueError(f"the column {shown(name)} is empty; fill it or remove it")
        if name and separator != " ":
            _warn(f"the column {shown(name)} has no values and is left out; fill it or remove it")
        elif used[0] < at < used[-1] and not names:
            if len(body) == 1:
                raise fault(body[0][0], f"expected a number in column {at + 1}, got ''")
            _warn(f"column {at + 1} is empty and is left out; fill it or remove it")


def _check_totals(row_names: list[str] | None, column_names: list[str] | None) -> None:
    for kind, names in ("row", row_names), ("column", column_names):
        if names and len(names) > 2 and frames.key(names[-1]) in _TOTALS:
            _warn(f"the {kind} {shown(names[-1])} is read as data; remove it, or else rename it")


def _check_one_column(lines: list[str], body: list[Row]) -> None:
    """With one value a row, pandas writes a missing one as `""`, and others as an empty line."""
    for line, text in enumerate(lines, 1):
        if text.strip() == '""':
            raise fault(line, "expected a number, got ''")
    gaps = [(end - start, start + 1) for (start, _), (end, _) in pairwise(body)]
    if gaps and min(gaps)[0] < max(gaps)[0]:
        _warn(f"line {max(gaps)[1]} is empty and is skipped; fill in its value, or remove the line")


def _check_first_row(line: int, cells: list[str], below: list[str]) -> None:
    """pandas numbers columns that have no names, from 0, and other programs do from 1."""
    fractional = any("." in cell or "," in cell for cell in below)
    if _counts_up(cells) and (fractional or len(cells) > 1 + int(cells[0])):
        _warn(
            f"the first row, {shown(cells)}, is read as numbers, but may be a header as pandas "
            f"writes it; if it holds names, remove it, and if not, write its first as {cells[0]}.0"
        )


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=2)


def _is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING or bool(_SPREADSHEET_ERROR.fullmatch(cell))


def _numbers_rows(name: str, cells: list[str]) -> bool:
    """Whether a named column is an index. Two rows `0, 1` may well be values."""
    if frames.key(name) == "unnamed0":
        return _are_an_index(cells)
    return frames.key(name) in _COUNTERS and len(cells) > 2 and _counts_up(cells)


def _are_words(cells: list[str]) -> bool:
    """Whether none is a number, and they do not look like numbers that went missing."""
    if not all(math.isnan(number(cell)) for cell in cells):
        return False
    if any(map(_VALUE.fullmatch, cells)):
        return False
    return 2 * sum(_is_missing(cell) or bool(_DAMAGED.fullmatch(cell)) for cell in cells) < len(
        cells
    )


def _counts_up(cells: list[str]) -> bool:
    """Whether they are 0, 1, 2, … or 1, 2, 3, …"""
    start = int(cells[:1] == ["1"])
    return bool(cells) and all(cell == str(n) for n, cell in enumerate(cells, start))


def _are_an_index(cells: list[str]) -> bool:
    """Whether they are distinct whole numbers, as an index is even after sorting."""
    values = np.array(list(map(number, cells)))
    return bool((values == values.round()).all() and len(set(values)) == len(values))


def _count(cells: list[str]) -> int:
    return sum(not math.isnan(number(cell)) for cell in cells)
