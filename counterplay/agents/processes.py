"""Pools of processes that end with the one they work for, and connections to Dask."""

import os
import sys
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import joblib
import psutil

from counterplay.core import checks


class Parcel:
    """A call that is made by unpickling it. So a scheduler sees bytes, and needs none of ours."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self.function, self.arguments = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def job_count(n_jobs: int) -> int:
    """Validate a number of processes."""
    if checks.integer("n_jobs", n_jobs, -1, 4096) == 0:
        raise ValueError("n_jobs must be positive, or -1 for one process a core, got 0")
    return int(n_jobs)


def processes(n_jobs: int, fresh: bool | str, **options: Any) -> joblib.Parallel:
    """A pool. Only `fresh` workers are sure to have the user's modules as they now are.

    Text in place of True keeps the workers of the last pool that was given that text.
    """
    # Joblib replaces its idle workers when `initargs` change.
    era = uuid.uuid4().hex if fresh is True else fresh
    context = os.getpid(), os.getcwd(), tuple(sys.path), era
    return joblib.Parallel(n_jobs, initializer=end_with_parent, initargs=context, **options)


def end_with_parent(parent: int, *_: object) -> None:
    """In a worker: end as soon as the process that it works for does, however that one ends."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def dask_client(scheduler: str) -> Any:
    """A connection to the scheduler at an address."""
    try:
        import distributed
    except ImportError:
        raise ValueError(
            "a scheduler needs Dask: install counterplay with its dask extra"
        ) from None
    try:
        return distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise ValueError(f"scheduler={scheduler!r} cannot be reached: {error}") from None
