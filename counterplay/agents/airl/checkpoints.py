"""Trainings on disk, from which they resume.

A checkpoint is an archive of arrays and JSON. It holds no pickle.
"""

import json
import multiprocessing
import time
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from counterplay.agents.progress import bar
from counterplay.core import checks
from counterplay.storage.archives import read_archive, write_archive
from counterplay.storage.paths import FilePath

FORMAT = 1
INTERVAL = 20.0  # seconds between the checkpoints of one training

State = dict[str, Any]  # dicts and lists of arrays, tensors, numbers and text


class Resumable(Protocol):
    """A training that can be stopped between two rounds."""

    def state(self, finished: bool) -> State | None:
        """All that it needs to go on, or to give its result. None if it cannot say."""

    def restore(self, state: State) -> None:
        """Go on from a state."""


def read_folder(folder: FilePath | None, name: str = "checkpoint") -> Path | None:
    """Validate a folder for checkpoints, and make it."""
    if folder is None:
        return None
    try:
        (path := Path(folder).expanduser().absolute()).mkdir(parents=True, exist_ok=True)
    except (OSError, TypeError) as error:
        raise ValueError(f"{name} must be a folder, got {checks.shown(folder)}: {error}") from None
    return path


def save(path: Path, state: State) -> None:
    """Store a state, atomically."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: Any) -> State:
        arrays[name := str(len(arrays))] = np.asarray(value)
        return {"array": name}

    write_archive(path, FORMAT, {"state": json.dumps(state, default=set_aside)}, arrays)


def load(path: Path | None) -> State | None:
    """The stored state, if there is one and it is whole."""
    if path is None or not path.exists():
        return None
    try:
        header, arrays = read_archive(path, FORMAT)
        return json.loads(header["state"], object_hook=lambda x: arrays.get(x.get("array", ""), x))
    except (ValueError, KeyError) as error:
        warnings.warn(f"{path} is trained again, since it cannot be read: {error}", stacklevel=2)
        return None


def rounds(
    training: Resumable, count: int, path: Path | None, title: str, progress: bool | None
) -> Generator[int, None, None]:
    """The rounds that a training has still to make. Between them it is stored in `path`."""
    done, saved_at = 0, time.monotonic()
    if stored := load(path):
        training.restore(stored["training"])
        done = stored["rounds"]
    if done == count:
        return
    with bar(range(done, count), title, count, "round", shows(progress), done) as shown:
        shown.leave = bool(progress)
        for number in shown:
            yield number
            finished = number + 1 == count
            is_due = path and (finished or time.monotonic() - saved_at >= INTERVAL)
            if path and is_due and (state := training.state(finished)) is not None:
                save(path, {"rounds": number + 1, "training": state})
                saved_at = time.monotonic()


def shows(progress: bool | None) -> bool | None:
    """Workers share their terminal, so by default they draw no bars."""
    return False if progress is None and multiprocessing.parent_process() else progress
