"""Tables in text files, which pandas parses a part at a time, and the choice among table files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from counterplay.core.checks import Integers
from counterplay.core.readers import files
from counterplay.core.readers.coding import Coder
from counterplay.core.readers.frames import (
    JSON,
    SUFFIXES,
    TEXT,
    Column,
    Frame,
    PandasFrame,
    TableLike,
    all_equal,
    is_frame,
    json_records,
    read_parquet,
)

_CHUNK = 300_000  # cells, or bytes


@contextmanager
def opened(source: TableLike, fits: Callable[[list[str]], bool]) -> Iterator[Frame]:
    """The table in a file or a DataFrame, which any error raised inside will name.

    Args:
        fits: Whether a line of a text file is the header. If none is, the widest is taken.
    """
    if is_frame(source):
        with files.blaming("the DataFrame"):
            yield PandasFrame(source)
        return
    with files.reading(source, SUFFIXES) as file:
        yield from_file(file, fits)


def from_file(file: Path, fits: Callable[[list[str]], bool]) -> Frame:
    """The same for a file that `files.reading` has checked."""
    if file.suffix.lower() in TEXT:
        return TextFrame(file, fits)
    if file.suffix.lower() in JSON:
        import pandas as pd

        records, place = json_records(files.lines(file))
        return PandasFrame(pd.DataFrame(list(records), dtype=object), place)
    return PandasFrame(read_parquet(file))


class TextFrame(Frame):
    """Separated values in UTF-8, below a header that may have a title above it."""

    def __init__(self, file: Path, fits: Callable[[list[str]], bool]) -> None:
        self._file = file
        with file.open(encoding="utf-8", errors="replace", newline="") as text:
            head = [line.replace("\0", "?") for line in islice(text, files.HEAD)]
        trials = [
            (files.cells(line.removeprefix("\ufeff"), separator), separator, number)
            for separator in files.SEPARATORS
            for number, line in enumerate(head, 1)
        ]
        widest = max(trials, key=lambda trial: (trial[1] != " ", sum(map(bool, trial[0]))))
        fitting = (trial for trial in trials if len(trial[0]) > 1 and fits(trial[0]))
        self.header, self.separator, self._skip = next(fitting, widest)
        self._count, self._is_spaced = _survey(file, self.separator)
        self._offset = len("".join(head[: self._skip]).encode())
        below = [files.cells(line, self.separator) for line in head[self._skip :]]
        self._width = max(map(len, [self.header, *below]))
        self._below = [row for row in below if any(row)]
        if _are_numbered(self._below, len(self.header)):
            self.header.insert(0, "")  # R gives its row labels no name
        columns = zip_longest(self.header, *below, fillvalue="")
        longest = [max((len(cell.encode()) for cell in cells[1:]), default=0) for cells in columns]
        self._sizes = [(size + size // 4) // 8 * 8 + 8 for size in longest]  # bytes a cell

    def first_rows(self) -> list[list[str]]:
        """Those that are not empty."""
        return self._below

    def place(self, row: int) -> str:
        """Its line."""
        record = int(self._kept[row])
        if self._records == self._count - self._skip:
            return f"line {self._skip + 1 + record}"
        return f"line {self._scanned[0][record - np.searchsorted(self._empty, record)]}"

    def _top(self) -> str:
        return f"line {self._skip}: "

    def _read(self, positions: list[int]) -> list[Column]:
        import pandas as pd

        # Before 3.1 pandas drops the extra cells of a row that starts a chunk. A spare column
        # shows them, and costs a quarter more time.
        spare = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        try:
            columns, filled, spilt = self._parse(positions, self._width + spare)
        except pd.errors.ParserError:
            columns, filled, spilt = self._parse(positions, self._scanned[1] + 1)
        self._records = len(filled)
        if spilt or self._records != self._count - self._skip:
            self._width = self._scanned[1]  # which fails unless all is well
        empty = all_equal(columns, [""] * len(columns)) & ~filled
        repeated = all_equal(columns, [column.name for column in columns])  # files were joined
        self._empty = np.flatnonzero(empty)
        self._kept = np.arange(self._records, dtype=np.int32)[~(empty | repeated)]
        if len(self._kept) == self._records:
            return columns
        return [column.take(self._kept) for column in columns]

    def _parse(self, positions: list[int], width: int) -> tuple[list[Column], np.ndarray, bool]:
        """The columns; `[row]`, whether another cell is filled; and whether one has no header.

        Cells are read as bytes of a fixed size, which spares an object each. Of a column that is
        not wanted only one byte is read. pandas' categories would make one of `7` and `007`.
        """
        import pandas as pd

        coders = {at: Coder(self._sizes[at]) for at in positions}
        filled, spilt = [np.zeros(0, bool)], False
        with self._file.open("rb") as content:
            content.seek(self._offset)
            for chunk in pd.read_csv(
                content,
                sep=self.separator,
                names=range(width),
                dtype={at: coders[at].kind if at in coders else "S1" for at in range(width)},
                index_col=False,
                na_filter=False,
                low_memory=False,
                skip_blank_lines=False,
                skipinitialspace=self._is_spaced,
                chunksize=max(_CHUNK // width, 1),
            ):
                filled.append(np.zeros(len(chunk), bool))
                for at, cells in chunk.items():
                    if at not in coders:
                        first = np.asarray(cells, "S1").view(np.uint8)
                        filled[-1] |= (held := (first != 0) & (first != ord("\t")))
                        spilt |= at >= len(self.header) and bool(held.any())
                    elif not coders[at].add(np.asarray(cells, coders[at].kind)):
                        self._sizes[at] *= 4
                        return self._parse(positions, width)
        columns = [coders[at].column(self.header[at]) for at in positions]
        return columns, np.concatenate(filled), spilt

    @cached_property
    def _scanned(self) -> tuple[Integers, int]:
        """The line of each row that is not empty, and the most cells in one."""
        lines, width, widest = [], len(self.header), self._width
        for line, row in files.rows(files.lines(self._file), self.separator, self._skip):
            if any(row[width:]):
                raise files.fault(
                    line,
                    f"{len(row)} values under a header of {width}; "
                    "quote any value that holds the separator",
                )
            lines.append(line)
            widest = max(widest, len(row))
        return np.array(lines), widest


def _survey(file: Path, separator: str) -> tuple[int, bool]:
    """The number of lines, and whether a cell starts with a space. It fails where `lines` does."""
    count, is_spaced, is_filled, part = 0, False, False, b""
    with file.open("rb") as content:
        while following := content.read(_CHUNK) + content.readline():
            codes = np.frombuffer(part := following, np.uint8)
            if b"\0" in part or not (part.isascii() or _is_text(part)):
                files.lines(file)
            count += int(np.count_nonzero(codes == ord("\n")))
            if b"\r" in part:
                count += part.count(b"\r") - part.count(b"\r\n")
            if not is_spaced and b" " in part:
                before = codes[np.flatnonzero(codes == ord(" ")) - 1]
                is_spaced = bool(np.isin(before, list(f"\r\n{separator}".encode())).any())
            is_filled = is_filled or bool(part.decode("utf-8-sig").strip())
    if not is_filled:
        files.lines(file)
    return count + (part[-1:] not in b"\r\n"), is_spaced


def _is_text(content: bytes) -> bool:
    try:
        return bool(content.decode())
    except UnicodeDecodeError:
        return False


def _are_numbered(rows: list[list[str]], names: int) -> bool:
    """Whether every row starts with a rising whole number for which the header has no name."""
    if not rows or any(len(row) != names + 1 or not row[-1] for row in rows):
        return False
    labels = [int(row[0]) if row[0].isdecimal() else -1 for row in rows]
    return labels[0] >= 0 and labels == sorted(set(labels))
