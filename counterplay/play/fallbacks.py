"""Saying why an agent with kernels takes the stepped loop: once, however many runs it makes."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[set[str] | None] = ContextVar("collected", default=None)


class SteppedLoopWarning(RuntimeWarning):
    """An agent has kernels, but is played by the far slower Gymnasium loop."""


def explain(messages: Iterable[str]) -> None:
    """Warn, or leave that to whoever is `collecting`."""
    if (collected := _collected.get()) is not None:
        collected.update(messages)
    else:
        for message in sorted(messages):
            warnings.warn(message, SteppedLoopWarning, stacklevel=4)


@contextmanager
def collecting() -> Iterator[set[str]]:
    """Gather the explanations in place of warning of them, as a worker must."""
    token = _collected.set(messages := set[str]())
    try:
        yield messages
    finally:
        _collected.reset(token)


@contextmanager
def explaining_once() -> Iterator[None]:
    """Warn of each explanation once, at the end."""
    with collecting() as messages:
        yield
    explain(messages)
