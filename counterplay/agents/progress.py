"""Progress bars."""

from collections.abc import Iterable

from tqdm import tqdm

from counterplay.core import checks


def bar(
    items: Iterable[object], title: str, total: int, unit: str, progress: bool | None, done: int = 0
) -> tqdm:
    """A bar over `items`, after `done` of `total`. With `progress=None`, only on a terminal."""
    hidden = None if progress is None else not checks.flag("progress", progress)
    return tqdm(items, title, total, unit=unit, initial=done, disable=hidden)
