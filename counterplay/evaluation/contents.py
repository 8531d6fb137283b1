"""What an argument holds, so that a key is the same however it was spelt, and else differs."""

import hashlib
import numbers
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from counterplay.core.frozen import Frozen
from counterplay.core.readers.frames import is_frame
from counterplay.evaluation.provenance import Code, object_code

_MAX_LITERAL = 10_000  # characters of one argument that a report spells out


class Contents:
    """Reads values, and remembers what they depend on.

    Attributes:
        files: The checksum of each file that a value named, by its path.
        code: The code and the models among the values.
    """

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.code: list[Code] = []

    def of(self, value: object) -> object:
        """The value in a form that JSON can hold."""
        if path := file_path(value):
            self.files[path] = checksum(path)
            return {"file": self.files[path], "suffix": os.path.splitext(path)[1].lower()}
        if isinstance(value, str | bool | None):
            return value
        if isinstance(value, numbers.Real):
            return int(value) if value % 1 == 0 else float(value)  # type: ignore[call-overload]
        if sparse.issparse(value):
            rows = sparse.csr_array(value)
            return [self.of(part) for part in (rows.shape, rows.indptr, rows.indices, rows.data)]
        if is_frame(value):
            import pandas as pd

            table = pd.DataFrame(value)
            rows = pd.util.hash_pandas_object(table.astype(str)).to_numpy()
            labels = [*table.index.names, *table.columns]
            return [list(map(str, labels)), hashlib.sha256(rows.tobytes()).hexdigest()]
        if isinstance(value, Frozen):
            return self.of({k: v for k, v in vars(value).items() if k[0] != "_"})
        if isinstance(value, Mapping):
            return {str(name): self.of(item) for name, item in value.items()}
        if isinstance(value, list | tuple | range | np.ndarray | np.generic):
            if (array := _numbers(value)) is None:
                return [self.of(item) for item in np.atleast_1d(np.array(value, object))]
            return [array.shape, hashlib.sha256(array.astype(np.float64).tobytes()).hexdigest()]
        if isinstance(value, partial):
            return [self.of(value.func), self.of(list(value.args)), self.of(value.keywords)]
        self.code += object_code(value)
        return getattr(value, "__qualname__", type(value).__qualname__)

    def check_files(self) -> None:
        """Refuse to go on with a file that is no longer the one in the key."""
        for path, expected in self.files.items():
            if not os.path.isfile(path) or checksum(path) != expected:
                raise _changed(path)

    def read_files(self) -> dict[str, bytes]:
        """The files as they are in the key."""
        read = {path: Path(path).read_bytes() for path in self.files}
        for path, content in read.items():
            if hashlib.sha256(content).hexdigest() != self.files[path]:
                raise _changed(path)
        return read


def checksum(path: str) -> str:
    """A file's SHA-256."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_path(value: object) -> str | None:
    """The path as the readers open it, if the value names a file."""
    if isinstance(value, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(value)):
        return path
    return None


def with_paths(value: object, paths: Mapping[str, Path]) -> object:
    """The value, with other paths in place of those that it holds."""
    if isinstance(value, str | os.PathLike):
        return paths.get(os.path.expanduser(value), value)
    if type(value) in (list, tuple) and paths:
        return type(value)(with_paths(item, paths) for item in value)  # type: ignore[attr-defined, call-arg]
    return value


def literal(value: object) -> str | None:
    """The value as `--set` takes it, if it can be written down."""
    if isinstance(value, str | os.PathLike):
        return file_path(value) or os.fspath(value)
    if value is None:
        return "None"
    array = None if is_frame(value) else _numbers(value)
    if array is not None and array.size <= _MAX_LITERAL:
        text = repr(array.tolist())
        return text if len(text) <= _MAX_LITERAL else None
    return None


def _changed(path: str) -> ValueError:
    return ValueError(f"{path} has changed since the evaluation began: run it again")


def _numbers(value: object) -> np.ndarray | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biuf" else None
