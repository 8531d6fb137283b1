"""Warnings that many calls may give, in any process, and that the user should see once."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Notice = tuple[str, type[Warning]]

_collected: ContextVar[set[Notice] | None] = ContextVar("collected", default=None)


def notify(notices: Iterable[Notice]) -> None:
    """Warn, or leave that to whoever is `collecting`."""
    if (collected := _collected.get()) is not None:
        collected.update(notices)
    else:
        for message, category in sorted(notices, key=lambda notice: notice[0]):
            warnings.warn(message, category, stacklevel=4)


@contextmanager
def collecting() -> Iterator[set[Notice]]:
    """Gather the notices in place of warning of them, as a worker must."""
    token = _collected.set(notices := set[Notice]())
    try:
        yield notices
    finally:
        _collected.reset(token)


@contextmanager
def notifying_once() -> Iterator[None]:
    """Warn of each notice once, at the end."""
    with collecting() as notices:
        yield
    notify(notices)
