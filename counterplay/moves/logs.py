"""The reader of logs as release 0.1.0 offered it, on top of the present one."""

import importlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

LAYOUTS = (("left", "right", "winner"), ("model_a", "model_b", "winner"), ("winner", "loser"))


@dataclass(frozen=True)
class Columns:
    """Where a row keeps its comparison and its time."""

    layout: tuple[str, ...]
    positions: tuple[int, ...]
    time: int | None
    clock: int | None


Record = tuple[int, Columns, Sequence[object]]  # a line number, and how to read the row's values


class Log:
    """Comparisons between arms that are numbered in the order of their names."""

    def __init__(self, records: Iterable[Record]) -> None:
        rows = {}
        for line, columns, values in records:
            names, places = (*columns.layout, "date", "time"), columns.positions
            pairs = zip(names, (*places, columns.time, columns.clock), strict=True)
            rows[line] = {name: values[at] for name, at in pairs if at is not None}
        self._read(rows)

    def wins(self, rows: Any = slice(None)) -> Any:
        """How often each arm beat each other in the given rows."""
        return self._log.take(rows).tally().wins

    def times(self) -> list[tuple[int, str]]:
        """Each comparison's line number and its time as written."""
        if not any(time for _, time in self._times):
            raise _reader("logs").lacks_times("phases")
        return self._times

    def _read(self, rows: dict[int, dict[str, object]]) -> "Log":
        logs, lines, written = _reader("logs"), list(rows), {}
        for line, row in rows.items():  # its line stands in for its time, to tell the rows apart
            keys, found = list(row), _reader("roles").layout(list(row), {})
            places = [found.positions.get(role) for role in ("time", "clock")] if found else []
            parts = [row.pop(keys[at]) for at in places if at is not None]
            written[line], row["timestamp"] = " ".join(str(part) for part in parts if part), line
        table = logs.from_records(rows.values(), lambda at: f"line {lines[at]}", {})
        self._log = logs.read_log(*table, {}, _reader("selection").Selection(), True)
        self.names = self._log.names
        self._times = [(int(line), written[int(line)]) for line in self._log.times]
        return self


def from_table(lines: list[str]) -> Log | None:
    """The log in a table, or None if no line near the top is the header of one."""
    files = _reader("files")
    for separator in files.SEPARATORS:
        for line, text in enumerate(lines[: files.HEAD], 1):
            if _reader("roles").layout(header := files.cells(text, separator), {}):
                rows = (each for each in files.rows(lines, separator, line) if each[1] != header)
                padding = [""] * len(header)
                named = {at: dict(zip(header, row + padding, strict=False)) for at, row in rows}
                return Log.__new__(Log)._read(named)
    return None


def from_json(lines: list[str]) -> Log:
    """The log in lines that each hold a JSON object."""
    numbers = [number for number, text in enumerate(lines, 1) if text.strip()]
    records, _ = _reader("frames").json_records(lines)
    return Log.__new__(Log)._read(dict(zip(numbers, records, strict=True)))


def _reader(name: str) -> ModuleType:
    return importlib.import_module(f"counterplay.core.readers.{name}")
