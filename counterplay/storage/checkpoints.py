"""The one store for work that resumes: runs, trainings and an audit's epochs.

A file that cannot be read is named in a warning, and is never overwritten.
"""

import os
import uuid
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from counterplay.storage.archives import FormatError, read_archive, write_archive

Value = TypeVar("Value")
Parser = Callable[[dict[str, Any], dict[str, np.ndarray]], Value]  # of a header and its arrays


@dataclass(frozen=True)
class Checkpoints:
    """A folder of archives. Each is written whole, so that processes can share the folder.

    Attributes:
        version: The format that is written. Earlier ones are read too.
    """

    folder: Path
    version: int

    def create(self, argument: str) -> Self:
        """Make the folder, or say that the argument which named it is wrong."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ValueError(
                f"{argument} must be a folder, but {self.folder} cannot be one: {error.strerror}"
            ) from None
        return self

    def names(self, pattern: str = "*.npz") -> list[str]:
        """The files whose names match."""
        return sorted(path.name for path in self.folder.glob(pattern))

    def save(
        self, name: str, header: Mapping[str, object], arrays: Mapping[str, ArrayLike]
    ) -> None:
        """Store a header and its arrays, in place of any of that name."""
        try:
            write_archive(self.folder / name, self.version, header, arrays)
        except OSError as error:
            raise ValueError(f"{self.folder / name} cannot be written: {error.strerror}") from error

    def read(self, name: str, parse: Parser[Value]) -> Value | None:
        """What a file holds, or None if it is missing or cannot be read."""
        return read_or_warn(self.folder / name, self._reader(parse))

    def resume(self, name: str, parse: Parser[Value]) -> Value | None:
        """The same, for work that is otherwise done again. An unreadable file is set aside."""
        return read_or_warn(self.folder / name, self._reader(parse), set_aside=True)

    def _reader(self, parse: Parser[Value]) -> Callable[[Path], Value]:
        return lambda path: parse(*read_archive(path, self.version))


def read_or_warn(
    path: Path, read: Callable[[Path], Value], set_aside: bool = False
) -> Value | None:
    """`read(path)`, or None if the file is missing, damaged or of a later format."""
    try:
        return read(path)
    except FormatError as error:
        problem = str(error)
    except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        problem = f"is damaged ({error})"
    if not os.path.exists(path):
        return None
    consequence = "it is left out"
    if set_aside:
        kept = path.with_name(f"{path.name[:200]}.{uuid.uuid4().hex[:8]}.unreadable")
        consequence = f"its work is done again, and it is kept as {kept.name}"
        with suppress(FileNotFoundError):  # another process has just set it aside
            path.rename(kept)
    warnings.warn(f"{path} {problem}; {consequence}", RuntimeWarning, stacklevel=3)
    return None
