"""Logs with one comparison a row, as a table or as JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from counterplay.core.checks import Floats, Integers, shown
from counterplay.core.readers import files
from counterplay.core.readers.files import fault

LAYOUTS = (("left", "right", "winner"), ("model_a", "model_b", "winner"), ("winner", "loser"))
EXPECTED = "the columns " + " or ".join(",".join(layout) for layout in LAYOUTS)
TIME_COLUMNS = ("timestamp", "tstamp", "datetime", "created_at", "date", "time")

_CLOCK = re.compile(r"\d\d?:\d\d")


@dataclass(frozen=True)
class Columns:
    """Where a row keeps its comparison and its time."""

    layout: tuple[str, ...]
    positions: tuple[int, ...]
    time: int | None
    clock: int | None  # a `time` column beside a `date` column


Record = tuple[int, Columns, Sequence[Any]]  # a line number, and how to read the row's values


class _Arms:
    """Numbers arms as they appear, and stops one arm from becoming two by its spelling."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._spellings: dict[str, str] = {}

    def number(self, line: int, name: str) -> int:
        if name not in self.numbers:
            if (other := self._spellings.setdefault(files.folded(name), name)) != name:
                raise fault(
                    line,
                    f"{shown(name)} and {shown(other)} may be one arm or two; "
                    "spell them the same, or rename one",
                )
            files.check_arms(line, len(self.numbers) + 1)
            self.numbers[name] = len(self.numbers)
        return self.numbers[name]


class Log:
    """Comparisons between arms that are numbered in the order of their names."""

    def __init__(self, records: Iterable[Record]) -> None:
        arms = _Arms()
        pairs: list[int] = []
        scores = []
        self._lines: list[int] = []
        self._times: list[str | None] = []
        for line, columns, values in records:
            left, right, score = _comparison(line, columns, values)
            pair = arms.number(line, left), arms.number(line, right)
            if left != right:
                pairs.extend(pair)
                scores.append(score)
                self._lines.append(line)
                self._times.append(_time(columns, values))
        if not scores:
            raise ValueError("there are no comparisons between two different arms")
        self.names = sorted(arms.numbers)
        numbers = np.argsort([arms.numbers[name] for name in self.names])
        self._pairs = numbers[pairs].reshape(-1, 2)
        self._scores = np.array(scores)

    def wins(self, rows: Integers | slice = slice(None)) -> Floats:
        """How often each arm beat each other in the given rows."""
        wins = np.zeros((len(self.names), len(self.names)))
        left, right = self._pairs[rows].T
        np.add.at(wins, (left, right), self._scores[rows])
        np.add.at(wins, (right, left), 1 - self._scores[rows])
        return wins

    def times(self) -> list[tuple[int, str]]:
        """Each comparison's line number and its time as written."""
        if all(time is None for time in self._times):
            raise ValueError(f"phases need a time column, named one of {', '.join(TIME_COLUMNS)}")
        return [(line, time or "") for line, time in zip(self._lines, self._times, strict=True)]


def from_table(lines: list[str]) -> Log | None:
    """The log in a table, or None if no line near the top is the header of one."""
    for separator in files.SEPARATORS:
        for line, text in enumerate(lines[: files.HEAD], 1):
            header = files.cells(text, separator)
            if columns := _columns(line, header):
                return Log(_table_records(files.rows(lines, separator, line), header, columns))
    return None


def from_json(lines: list[str]) -> Log:
    """The log in lines that each hold a JSON object."""
    return Log(_json_records(lines))


def _table_records(
    rows: Iterable[files.Row], header: list[str], columns: Columns
) -> Iterator[Record]:
    width = len(header)
    for line, row in rows:
        if any(row[width:]):
            raise fault(
                line,
                f"{len(row)} values under a header of {width}; "
                "quote any value that holds the separator",
            )
        if row != header:  # Files that were joined repeat their header.
            yield line, columns, row + [""] * (width - len(row))


def _json_records(lines: list[str]) -> Iterator[Record]:
    decode = json.JSONDecoder(parse_int=str, parse_float=str).decode
    header, columns = None, None
    for line, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            record = decode(text)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise fault(line, f"expected one whole JSON object a line, got {shown(text)}")
        if (keys := list(record)) != header:
            header, columns = keys, _columns(line, keys)
        if columns is None:
            raise fault(line, f"expected {EXPECTED}, got {shown(keys)}")
        yield line, columns, [v.strip() if isinstance(v, str) else v for v in record.values()]


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    """One spelling for `model_a`, `Model A` and `MODEL-A`."""
    return "_".join(text.casefold().replace("-", " ").split())


def _columns(line: int, header: list[str]) -> Columns | None:
    keys = [_key(name) for name in header]
    layout = next((layout for layout in LAYOUTS if set(layout) <= set(keys)), None)
    if layout is None:
        return None
    for name in layout:
        if keys.count(name) > 1:
            raise fault(line, f"two columns are named {name!r}")
    time = next((name for name in TIME_COLUMNS if name in keys), None)
    return Columns(
        layout,
        tuple(map(keys.index, layout)),
        time=keys.index(time) if time else None,
        clock=keys.index("time") if time == "date" and "time" in keys else None,
    )


def _comparison(line: int, columns: Columns, values: Sequence[Any]) -> tuple[str, str, float]:
    """A row's two arms and the score of the first: 1, 1/2 or 0."""
    fields = [values[position] for position in columns.positions]
    for name, value in zip(columns.layout, fields, strict=True):
        if not (value and isinstance(value, str)):
            problem = "is empty" if value == "" else f"must be text, got {json.dumps(value):.40}"
            raise fault(line, f"{name} {problem}")
    fields = list(map(files.tidy, fields))
    if len(fields) == 2:
        return fields[0], fields[1], 1.0
    return fields[0], fields[1], _score(line, columns.layout, *fields)


def _score(line: int, layout: tuple[str, ...], left: str, right: str, winner: str) -> float:
    key = _key(winner)
    says_left, says_right = winner == left, winner == right
    if not (says_left or says_right):
        says_left, says_right = key == _key(left), key == _key(right)
    says_left, says_right = says_left or key == layout[0], says_right or key == layout[1]
    if says_left and says_right and left != right:
        raise fault(line, f"winner {shown(winner)} could mean either arm; rename the arms")
    if says_left or says_right:
        return float(says_left)
    if key.startswith("tie"):
        return 0.5
    raise fault(
        line,
        f"winner must be {layout[0]!r}, {layout[1]!r}, 'tie', {shown(left)} or {shown(right)}, "
        f"got {shown(winner)}",
    )


def _time(columns: Columns, values: Sequence[Any]) -> str | None:
    if columns.time is None:
        return None
    time = str(values[columns.time] or "")
    if columns.clock is not None and _CLOCK.match(clock := str(values[columns.clock])):
        return f"{time} {clock}"
    return time
