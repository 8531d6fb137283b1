"""Progress bars, and work spread over processes."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import joblib
from tqdm import tqdm

from counterplay.core import checks

Value = TypeVar("Value")


def bar(
    items: Iterable[Any], title: str, total: int, unit: str, progress: bool | None, done: int = 0
) -> tqdm:
    """A bar over `items`, after `done` of `total`. With `progress=None`, only on a terminal."""
    hidden = None if progress is None else not checks.flag("progress", progress)
    return tqdm(items, title, total, unit=unit, initial=done, disable=hidden)


def job_count(n_jobs: Any) -> int:
    """Validate a number of processes."""
    if checks.integer("n_jobs", n_jobs, -1, 4096) == 0:
        raise ValueError("n_jobs must be positive, or -1 for one process a core, got 0")
    return int(n_jobs)


def parallel_map(
    function: Callable[..., Value],
    jobs: Iterable[tuple[Any, ...]],
    n_jobs: int,
    title: str,
    progress: bool | None,
) -> list[Value]:
    """`function(*job)` for each job, in order."""
    calls = [joblib.delayed(function)(*job) for job in jobs]
    done = joblib.Parallel(job_count(n_jobs), return_as="generator")(calls)
    return list(bar(done, title, len(calls), "job", progress))
