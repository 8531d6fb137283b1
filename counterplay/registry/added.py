"""The rows that users have added: in this process, or in the one that a worker works for."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

IMPORTED = time.time()  # when this package was

SomeRow = TypeVar("SomeRow", AgentRow, EnvRow, StudyRow)

# By their class and their name. An agent has a row for each kind, and an ID one for each API.
_added: dict[tuple[type, str, str], list] = {}
_lent: ContextVar[tuple[AgentRow, ...] | None] = ContextVar("lent", default=None)


def rows(table: type[SomeRow]) -> list[SomeRow]:
    """The rows of one table. Those that are lent hide others of their name."""
    borrowed = list(_lent.get() or ()) if table is AgentRow else []
    hidden = {row.name for row in borrowed}
    own = [row for group in list(_added.values()) for row in group if row.name not in hidden]
    return [row for row in own + borrowed if isinstance(row, table)]


def add(*group: SomeRow) -> None:
    """Add the rows of one name."""
    _added[type(group[0]), group[0].name, getattr(group[0], "api", "")] = list(group)


def is_open(table: type[SomeRow], name: str, api: str = "") -> bool | None:
    """Whether a name that a user has registered may be registered again. None if none has."""
    return _lent.get() is not None if (table, name, api) in _added else None


@contextmanager
def lent(agents: Iterable[AgentRow] = ()) -> Iterator[None]:
    """Know another process's agents for a while.

    Meanwhile users' modules may be imported a second time, and so may register their names again.
    """
    token = _lent.set(tuple(agents))
    try:
        yield
    finally:
        _lent.reset(token)
