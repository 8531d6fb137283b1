"""Tables with named columns, from a file or a DataFrame, and where each of their rows came from.

A column is kept as its distinct texts and a code a row, so that what a cell means is worked out
once however often it occurs.
"""

import importlib
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from counterplay.core import checks
from counterplay.core.checks import Integers, shown
from counterplay.core.readers import files
from counterplay.storage.paths import FilePath

if TYPE_CHECKING:
    import pandas as pd

TEXT = (".csv", ".tsv", ".txt")
JSON = (".jsonl", ".ndjson", ".json")
SUFFIXES = (*TEXT, *JSON, ".parquet")

TableLike: TypeAlias = "FilePath | pd.DataFrame"
# For each role that a column can have, the names that it goes by, as `key` spells them.
Spellings: TypeAlias = Mapping[str, Sequence[str]]

_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "1,0"], True)
_FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "0,0", "", "na", "nan"], False)


def key(name: str) -> str:
    """One spelling for `model_a`, `Model A`, `modelA` and `MODEL-A`."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_frame(value: object) -> bool:
    """Whether it is a DataFrame or a Series, found out without importing pandas."""
    return hasattr(value, "iloc") and hasattr(value, "to_numpy")


def is_flag(text: str) -> bool:
    """Whether it is a usual spelling of true or false."""
    return text.casefold() in _FLAGS


def lacking(header: Sequence[str], expected: str, named: Mapping[str, str]) -> str:
    """Why a header does not fit, and what to do."""
    keys = set(map(key, header))
    for role, name in named.items():
        if name and name not in header and key(name) not in keys:
            return f"there is no column {shown(name)} for {role}; {listing(header)}"
    return f"expected {expected}, but {listing(header)}"


def listing(header: Sequence[str]) -> str:
    """The columns, and how to name their roles."""
    found = ", ".join(shown(name) for name in header[:30]) or "none"
    return (
        f"found the columns {found}{f' and {len(header) - 30:,} more' * (len(header) > 30)}; "
        "say which is which with columns={role: name} or --column ROLE=NAME"
    )


def named_columns(columns: Mapping[str, str] | None, spellings: Spellings) -> dict[str, str]:
    """Validate the user's `columns`, which give the name of the column for some roles."""
    if not isinstance(columns, Mapping | None):
        raise ValueError(f"columns must map roles to names, got {shown(columns)}")
    return {
        checks.choice("columns role", role, spellings): str(name)
        for role, name in (columns or {}).items()
    }


def locate(header: Sequence[str], spellings: Spellings, named: Mapping[str, str]) -> dict[str, int]:
    """The position of the column for each role that has one. The user's names come first."""
    keys, found = [key(name) for name in header], {}
    for role, name in named.items():
        if name in header or (key(name) and key(name) in keys):
            found[role] = header.index(name) if name in header else keys.index(key(name))
    for role, names in spellings.items():
        free = [keys.index(name) for name in names if name in keys]
        if role not in named and (free := [at for at in free if at not in found.values()]):
            found[role] = free[0]
    return found


class Column(NamedTuple):
    """The cell of row r is `texts[codes[r]]`. A missing value is the empty text."""

    name: str
    codes: NDArray[np.integer]
    texts: list[str]

    def text(self, row: int) -> str:
        """One cell."""
        return self.texts[self.codes[row]]

    def first_row(self, code: int) -> int:
        """The first row that holds `texts[code]`."""
        return int((self.codes == code).argmax())

    def map(self, meaning: Callable[[str], object], dtype: DTypeLike) -> np.ndarray:
        """`[row]`, what each cell means."""
        meanings = np.array([meaning(text) for text in self.texts], dtype)
        if len(meanings) and (meanings == meanings[0]).all():
            return np.full(len(self.codes), meanings[0])
        return meanings.take(self.codes)

    def take(self, rows: np.ndarray) -> "Column":
        """Some rows, and only their texts."""
        codes = self.codes[rows]
        used = np.zeros(len(self.texts), bool)
        used[codes] = True
        texts = [text for text, kept in zip(self.texts, used, strict=True) if kept]
        return Column(self.name, (used.cumsum() - 1).astype(codes.dtype)[codes], texts)


class Frame:
    """A header, and rows that are read when it is known which columns are wanted."""

    header: list[str]
    separator = ","
    _kept: NDArray[np.integer]  # the rows of the columns last read, among all

    def read(self, positions: Mapping[str, int]) -> dict[str, Column]:
        """The column for each role, without empty rows."""
        keys = [key(name) for name in self.header]
        for at in positions.values():
            if keys[at] and keys.count(keys[at]) > 1:
                raise ValueError(f"{self._top()}two columns are named {shown(self.header[at])}")
        return dict(zip(positions, self._read(list(positions.values())), strict=True))

    def first_rows(self) -> list[list[str]]:
        """A few rows below the header."""
        raise NotImplementedError

    def place(self, row: int) -> str:
        """Where a row of the columns last read stands, in the user's terms."""
        raise NotImplementedError

    def keep(self, columns: Mapping[str, Column], rows: NDArray[np.bool_]) -> dict[str, Column]:
        """Narrow the columns last read to some rows."""
        self._kept = self._kept[rows]
        return {role: column.take(rows) for role, column in columns.items()}

    def refuse(self, wrong: NDArray[np.bool_], cause: Callable[[int], str]) -> None:
        """Raise an error for the first row that is `wrong`."""
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(f"{self.place(row)}: {cause(row)}")

    def flags(self, column: Column) -> NDArray[np.bool_]:
        """A column of true and false, in any usual spelling. An empty cell is false."""
        self.refuse(
            ~column.map(is_flag, bool),
            lambda row: f"{column.name} must be true or false, got {shown(column.text(row))}",
        )
        return column.map(lambda text: _FLAGS[text.casefold()], bool)

    def names(
        self, columns: list[Column], kind: str, limit: int
    ) -> tuple[list[Integers], list[str]]:
        """Each cell's place among the sorted names in all the columns, or −1, and those names.

        One thing must not become two by its spelling.
        """
        tidied = [own._replace(texts=list(map(files.tidy, own.texts))) for own in columns]
        names = sorted({text for column in tidied for text in column.texts} - {""})
        numbers = {name: n for n, name in enumerate(names)} | {"": -1}
        found = [column.map(numbers.__getitem__, np.int32) for column in tidied]
        if len(names) > limit or len(set(map(files.folded, names))) < len(names):
            self._refuse_name(np.stack(found, axis=1), names, kind, limit)
        return found, names

    def _refuse_name(self, cells: Integers, names: list[str], kind: str, limit: int) -> None:
        """Blame the row in which a name is first one too many, or another's in other letters."""
        numbers, firsts = np.unique(cells, return_index=True)
        spellings: dict[str, str] = {}
        for first, number in sorted(zip(firsts[numbers >= 0], numbers[numbers >= 0], strict=True)):
            name, cause = names[number], ""
            if (other := spellings.setdefault(files.folded(name), name)) != name:
                cause = f"{shown(name)} and {shown(other)} may be one {kind} or two; "
                cause += "spell them the same, or rename one"
            elif len(spellings) > limit:
                cause = f"{len(spellings):,} {kind}s pass the limit of {limit:,}"
            if cause:
                raise ValueError(f"{self.place(first // cells.shape[1])}: {cause}")

    def lacks(self, expected: str, named: Mapping[str, str]) -> ValueError:
        """The error for a header that does not fit."""
        return ValueError(self._top() + lacking(self.header, expected, named))

    def _top(self) -> str:
        """The start of a message about the header."""
        return ""

    def _read(self, positions: list[int]) -> list[Column]:
        raise NotImplementedError


def read_parquet(file: Path) -> "pd.DataFrame":
    """It needs the `parquet` extra."""
    try:
        importlib.import_module("pyarrow")
    except ImportError:
        raise ValueError("PyArrow is missing: install counterplay with its parquet extra") from None
    return importlib.import_module("pandas").read_parquet(file)


class PandasFrame(Frame):
    """A DataFrame. The named levels of its index count as columns.

    Args:
        place: Says where the row at a position stands. By default it gives the row's label.
    """

    def __init__(self, data: "pd.DataFrame", place: Callable[[int], str] | None = None) -> None:
        if data.ndim == 1:  # a Series that `groupby(…).size()` made has no name
            data = data.to_frame("count" if data.name is None else data.name)
        levels = [name for name in data.index.names if name is not None and name not in data]
        self._data = data.reset_index(levels) if levels else data
        self._place = place or (lambda row: f"row {shown(data.index[row])}")
        self.header = [str(name).strip() for name in self._data.columns]

    def first_rows(self) -> list[list[str]]:
        """As text."""
        return [list(map(_text, row)) for row in self._data.head(files.HEAD).to_numpy(object)]

    def place(self, row: int) -> str:
        """Its label."""
        return self._place(int(self._kept[row]))

    def _read(self, positions: list[int]) -> list[Column]:
        columns = [self._column(at) for at in positions]
        empty = all_equal(columns, [""] * len(columns))
        rest = self._data.iloc[np.flatnonzero(empty)]
        empty[empty] = (rest.isna() | (rest.astype(object) == "")).all(axis=1)
        self._kept = np.flatnonzero(~empty)
        return [column.take(self._kept) for column in columns]

    def _column(self, position: int) -> Column:
        cells, name = self._data.iloc[:, position], self.header[position]
        try:
            codes, values = cells.factorize(use_na_sentinel=False)
        except TypeError:
            row = next(n for n, cell in enumerate(cells) if not cell.__hash__)
            cause = f"{name} must be text or a number, got {shown(cells.iloc[row])}"
            raise ValueError(f"{self._place(row)}: {cause}") from None
        written = values.astype(str) if values.dtype.kind == "M" else values
        cells = zip(written.tolist(), values.isna().tolist(), strict=True)
        texts = ["" if gone else _text(value) for value, gone in cells]
        return Column(name, codes.astype(np.int32), texts)


def json_records(lines: list[str]) -> tuple[Iterable[dict[str, object]], Callable[[int], str]]:
    """An array of objects, or an object a line, and where each stands. Numbers stay as written."""
    decode = json.JSONDecoder(parse_int=str, parse_float=str).decode
    filled = [(number, text) for number, text in enumerate(lines, 1) if text.strip()]
    if filled[0][1].lstrip().startswith("["):
        try:
            records = decode("\n".join(lines))
        except json.JSONDecodeError as error:
            raise files.fault(error.lineno, f"not one whole JSON array: {error.msg}") from None
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict):
                raise ValueError(f"record {number}: expected a JSON object, got {shown(record)}")
        return records, lambda row: f"record {row + 1}"
    return (_json_object(decode, *line) for line in filled), lambda row: f"line {filled[row][0]}"


def _json_object(decode: Callable[[str], object], line: int, text: str) -> dict[str, object]:
    try:
        if isinstance(record := decode(text), dict):
            return record
    except (ValueError, RecursionError):
        pass
    raise files.fault(line, f"expected one whole JSON object a line, got {shown(text)}")


def _text(value: object) -> str:
    """A value as a file would hold it. pandas makes whole numbers floats if one is missing."""
    is_whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if is_whole else value).strip()  # type: ignore[call-overload]


def all_equal(columns: list[Column], texts: list[str]) -> NDArray[np.bool_]:
    """`[row]`, whether each column holds its text."""
    pairs = list(zip(columns, texts, strict=True))
    if not all(text in column.texts for column, text in pairs):
        return np.zeros(len(columns[0].codes), bool)
    return np.logical_and.reduce([column.map(text.__eq__, bool) for column, text in pairs])
