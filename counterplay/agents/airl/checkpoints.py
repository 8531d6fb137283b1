"""Trainings on disk, from which they resume.

A checkpoint is an archive of arrays and JSON. It holds no pickle.
"""

import json
import os
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from counterplay.agents.airl.interfaces import Environment
from counterplay.agents.airl.rollouts import random_actions, roll_out
from counterplay.agents.airl.simulation import build, time_limit
from counterplay.core import checks
from counterplay.core.mdp import MDP
from counterplay.parallel.progress import bar
from counterplay.storage.checkpoints import Checkpoints
from counterplay.storage.keys import key_of
from counterplay.storage.paths import FilePath

FORMAT = 1
INTERVAL = 20.0  # seconds between the checkpoints of one training
_PROBED = 200  # steps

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
    if not isinstance(folder, str | os.PathLike):
        raise ValueError(f"{name} must be a folder, got {checks.shown(folder)}")
    return Checkpoints(Path(folder).expanduser().absolute(), FORMAT).create(name).folder


def file_for(folder: Path, name: str, *parts: object) -> Path:
    """The file of the training that these parts decide."""
    return folder / f"{name}-{key_of(*parts)}.npz"


def signature(environment: Environment, *rewards: object) -> object:
    """A part for `file_for`: a simulator and reward functions, with a short run of them.

    The run shows changes that their code does not, such as in a file that they read.
    """
    if isinstance(environment, MDP):
        parts, seen = (
            [environment.transitions, environment.start],
            np.arange(len(environment.start)),
        )
    else:
        with closing(build(environment)) as env:
            steps = min(time_limit(env) or _PROBED, _PROBED)
            run = roll_out([env], random_actions(env.action_space, 0), steps, [0])
        parts, seen = [environment, run], run.observations[:, 0]
    # A reward of ours is known by its weights.
    probed = [
        each(seen) for each in rewards if callable(each) and not hasattr(each, "contents_for_key")
    ]
    return parts, rewards, probed


def save(path: Path, state: State) -> None:
    """Store a state, atomically."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: Any) -> State:
        arrays[name := str(len(arrays))] = np.asarray(value)
        return {"array": name}

    header = {"state": json.dumps(state, default=set_aside)}
    Checkpoints(path.parent, FORMAT).save(path.name, header, arrays)


def load(path: Path | None) -> State | None:
    """The stored state, if there is one and it is whole."""

    def parse(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> State:
        return json.loads(header["state"], object_hook=lambda x: arrays.get(x.get("array", ""), x))

    return Checkpoints(path.parent, FORMAT).resume(path.name, parse) if path else None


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
    with bar(range(done, count), title, count, "round", progress, done) as shown:
        shown.leave = bool(progress)
        for number in shown:
            yield number
            finished = number + 1 == count
            is_due = path and (finished or time.monotonic() - saved_at >= INTERVAL)
            if path and is_due and (state := training.state(finished)) is not None:
                save(path, {"rounds": number + 1, "training": state})
                saved_at = time.monotonic()
