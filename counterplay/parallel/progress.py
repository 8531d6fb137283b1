"""Progress bars."""

import multiprocessing
from collections.abc import Iterable

import numpy as np
from tqdm import tqdm


def bar(
    items: Iterable[object], title: str, total: int, unit: str, progress: bool | None, done: int = 0
) -> tqdm:
    """A bar over `items`, after `done` of `total`.

    With `progress=None` it shows only on a terminal, and not in a worker, which shares one.
    """
    if not isinstance(progress, bool | np.bool_ | None):
        raise ValueError(f"progress must be True or False, got {progress!r}")
    if progress is None and multiprocessing.parent_process():
        progress = False
    hidden = None if progress is None else not progress
    return tqdm(items, title, total, unit=unit, initial=done, disable=hidden)
