"""From a path to lines and rows, and errors that say where they arose."""

import csv
import os
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from counterplay.core.checks import shown
from counterplay.core.problems import MAX_ARMS
from counterplay.storage.paths import FilePath

MAX_BYTES = 1_000_000_000
# The comma comes after the separators that files with decimal commas use.
SEPARATORS = "\t;,| "
# How many lines are searched for a table's header.
HEAD = 50

Row = tuple[int, list[str]]  # a line number and the cells that start there


def fault(line: int, cause: str) -> ValueError:
    """The error for one line. `reading` adds the file's name."""
    return ValueError(f"line {line}: {cause}")


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Start the message of any failure inside with `place`."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"{place}: {error.strerror or error}") from None
    except ValueError as error:
        raise ValueError(" ".join(f"{place}: {error}".splitlines())) from None


def path_of(path: FilePath) -> Path:
    """Validate a user's path."""
    if not isinstance(path, str | os.PathLike) or path == "":
        raise ValueError(f"path must name a file, got {shown(path)}")
    return Path(os.path.expanduser(path))


@contextmanager
def reading(path: FilePath, suffixes: Collection[str]) -> Iterator[Path]:
    """Check that `path` is a file worth opening, and name it in any error raised inside."""
    file = path_of(path)
    # Logs can carry whole conversations in a column, far past the csv module's own limit.
    field_limit = csv.field_size_limit(MAX_BYTES)
    try:
        with blaming(str(file)):
            _check(file, suffixes)
            yield file
    finally:
        csv.field_size_limit(field_limit)


def _check(file: Path, suffixes: Collection[str]) -> None:
    size = file.stat().st_size
    if not file.is_file():
        raise ValueError("is a directory, not a file" if file.is_dir() else "is not a regular file")
    if file.suffix.lower() not in suffixes:
        raise ValueError(f"unknown suffix {shown(file.suffix)}; use one of {', '.join(suffixes)}")
    if size == 0:
        raise ValueError("the file is empty")
    if size > MAX_BYTES:
        raise ValueError(f"the file has {size:,} bytes, and the limit is {MAX_BYTES:,}")


def lines(file: Path) -> list[str]:
    """The lines of a UTF-8 file, without their endings."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise fault(line, "not UTF-8 text; save the file as UTF-8") from None
    if (position := text.find("\0")) >= 0:
        raise fault(text.count("\n", 0, position) + 1, "not UTF-8 text; save the file as UTF-8")
    if not text or text.isspace():
        raise ValueError("the file is empty")
    return text.split("\n")


def cells(line: str, separator: str) -> list[str]:
    """Split one line on trial: this never fails."""
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def rows(lines: list[str], separator: str, skip: int = 0) -> Iterator[Row]:
    """The rows that are not empty, after the first `skip` lines."""
    ended = (line + "\n" for line in lines[skip:])
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    end = skip
    for row in reader:
        start, end = end, skip + reader.line_num
        if end > start + 1:  # A line break inside quotes, or a stray quote swallowing rows.
            try:
                span = lines[start:end]
                next(csv.reader(span, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise fault(start + 1, "a quotation mark is not closed") from None
        if any(row := [cell.strip() for cell in row]):
            yield start + 1, row


@lru_cache(maxsize=4 * MAX_ARMS)
def tidy(name: str) -> str:
    """A name without the differences that nobody can see: kinds of space, encodings of accents."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def folded(name: str) -> str:
    """A name without letter case or character width either."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def check_arms(line: int, arms: int) -> None:
    """Refuse too many arms before any matrix is built for them."""
    if arms > MAX_ARMS:
        raise fault(line, f"{arms:,} arms pass the limit of {MAX_ARMS:,}")
