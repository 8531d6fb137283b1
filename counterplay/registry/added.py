"""The rows that users have added: in this process, or in the one that a worker works for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import TypeVar

import cloudpickle

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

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


def snapshot() -> Callable[[], AbstractContextManager[None]]:
    """The users' agents, to be `lent` to a worker. Each is pickled, and loaded only if needed."""
    agents = []
    for row in rows(AgentRow):
        with suppress(Exception):  # the runs of one that cannot be pickled stay in this process
            packed = cloudpickle.dumps(entry) if callable(entry := row.entry_point) else entry
            agents.append(replace(row, entry_point=packed))
    return partial(lent, agents)
