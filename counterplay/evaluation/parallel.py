"""Work spread over this machine's processes, which know what this one has registered."""

import pickle
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn, TypeVar

import cloudpickle
import joblib

from counterplay import registry
from counterplay.agents.processes import job_count, processes
from counterplay.agents.progress import bar
from counterplay.kernels.fingerprints import is_ours
from counterplay.play.fallbacks import collecting, explain
from counterplay.registry import added

Value = TypeVar("Value")


def parallel_map(
    function: Callable[..., Value],
    jobs: Iterable[tuple[Any, ...]],
    n_jobs: int,
    title: str,
    progress: bool | None,
) -> list[Value]:
    """`function(*job)` for each job, in order."""
    agents = users_agents() if job_count(n_jobs) != 1 else []
    calls = [joblib.delayed(call_with)(agents, partial(function, *job)) for job in jobs]
    pool = processes(n_jobs, bool(agents) or not is_ours(function), return_as="generator")
    done = list(bar(pool(calls), title, len(calls), "job", progress))
    explain({message for _, messages in done for message in messages})
    return [value for value, _ in done]


def users_agents() -> list[registry.AgentRow]:
    """The agents that users have registered, packed so that a worker loads only those it needs."""
    return [
        replace(row, entry_point=_packed(row.entry_point)) if callable(row.entry_point) else row
        for row in registry.agents()
        if row.is_users
    ]


def call_with(agents: list[registry.AgentRow], call: Callable[[], Value]) -> tuple[Value, set[str]]:
    """In a worker: make a call with the sender's agents, and keep what it has to explain."""
    with added.lent(agents), collecting() as messages:
        return call(), messages


def _packed(factory: Callable[..., Any]) -> bytes:
    try:
        return cloudpickle.dumps(factory)
    except (pickle.PicklingError, TypeError) as error:
        return cloudpickle.dumps(partial(_refuse, f"it cannot be sent to a worker: {error}"))


def _refuse(reason: str, *_: object, **__: object) -> NoReturn:
    raise ValueError(reason)
