"""Saving an agent with all that it has learned, and loading it in this or a later release."""

import os
import pickle
import pickletools
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from counterplay.storage.archives import FormatError, read_archive, write_archive
from counterplay.storage.paths import FilePath
from counterplay.storage.unpickling import MissingNameError, unpickle

FORMAT = 1

_KIND = "agent"
_ARCHIVE_START = b"PK"
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def save_agent(agent: object, path: FilePath) -> None:
    """Save an agent between any two calls, so that `load_agent` continues it.

    The file is replaced in one step, so an interruption leaves the previous save. A class that a
    script or a notebook defines is saved with its code, for programs that do not define it.

    Args:
        agent: An agent, or any object that holds agents, such as `(items, agent)`.
        path: A new file, a saved agent or a pickle. Any other existing file is refused.
    """
    file = _checked(path)
    arrays = {name: np.frombuffer(each, np.uint8) for name, each in _pickles(agent).items()}
    try:
        _check_replaceable(file)
        write_archive(file, FORMAT, {"kind": _KIND, "python": _PYTHON}, arrays)
    except OSError as error:
        raise ValueError(f"path={str(file)!r} cannot be written: {error.strerror}") from error


def load_agent(path: FilePath) -> Any:
    """Load what `save_agent` saved, or an agent that any release wrote with `pickle`.

    The agent may be alone or inside another object, which is then returned whole. Loading runs
    code that the file names, as unpickling does: load only files that you trust.
    """
    file = _checked(path)
    try:
        content = file.read_bytes()
        if content.startswith(_ARCHIVE_START):
            return _restored(*_read_saved(file))
        if not _is_pickle(content):
            raise ValueError("it is damaged, or is neither a saved agent nor a pickle")
        return unpickle(content)
    except Exception as error:  # unpickling may raise anything
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"path={str(file)!r} cannot be loaded: {reason}") from error


def _checked(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must name a file, got a {type(path).__name__}")
    return Path(path).expanduser()


def _pickles(agent: object) -> dict[str, bytes]:
    """A pickle that names its classes, one that holds the code of a script's classes, or both."""
    pickles = {}
    with suppress(Exception):  # cloudpickle then succeeds, or says why not
        pickles["named"] = pickle.dumps(agent)
    if "named" not in pickles or b"__main__" in pickles["named"]:
        try:
            pickles["with_code"] = cloudpickle.dumps(agent)
        except Exception as error:  # pickling may raise anything
            if not pickles:
                raise ValueError(
                    f"agent, a {type(agent).__name__}, cannot be saved: {error}. "
                    "Leave open files, locks and the like out of its __getstate__"
                ) from error
    return pickles


def _restored(python: str, pickles: dict[str, bytes]) -> Any:
    """Classes that the running program defines come first, so that edits to them take effect."""
    if "named" in pickles:
        try:
            return unpickle(pickles["named"])
        except MissingNameError:
            if "with_code" not in pickles:
                raise
    if python != _PYTHON:
        raise ValueError(
            f"it holds code for Python {python}, and this is Python {_PYTHON}. "
            "Load it in a program that defines its classes, or with that Python"
        )
    return unpickle(pickles["with_code"])


def _read_saved(file: Path) -> tuple[str, dict[str, bytes]]:
    """The version of Python that saved an agent, and its pickles."""
    try:
        header, arrays = read_archive(file, FORMAT)
    except FormatError as error:
        raise ValueError(f"it {error}") from error
    except ValueError as error:
        raise ValueError(f"it is damaged, or is no saved agent: {error}") from error
    if header.get("kind") != _KIND:
        raise ValueError("it is no saved agent")
    return header["python"], {name: array.tobytes() for name, array in arrays.items()}


def _is_pickle(content: bytes) -> bool:
    """Whether it is one whole pickle. Nothing in it is run."""
    try:
        end = max(position or 0 for _, _, position in pickletools.genops(content))
    except ValueError:
        return False
    return 0 < end == len(content) - 1


def _check_replaceable(file: Path) -> None:
    try:
        if file.exists() and not file.is_file():
            raise ValueError("it is no regular file")
        content = file.read_bytes() if file.exists() else b""
        if content.startswith(_ARCHIVE_START):
            _read_saved(file)
        elif content and not _is_pickle(content):
            raise ValueError("it is neither a saved agent nor a pickle")
    except ValueError as error:
        raise ValueError(
            f"path={str(file)!r} is not overwritten: {error}. Move it, or choose another path"
        ) from error
