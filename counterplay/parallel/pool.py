"""The one map over calls. Their results do not depend on where they are made."""

import numbers
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar

import loky

from counterplay.parallel.calls import DIED, IN_WORKER, Lost, Packed, Reply, snapshot
from counterplay.parallel.cluster import on_cluster
from counterplay.parallel.notices import notify, notifying_once
from counterplay.parallel.processes import on_processes
from counterplay.parallel.progress import bar

Value = TypeVar("Value")

MAX_JOBS = 4096
MAX_TIMEOUT = 10**8  # seconds


class Pool:
    """Where calls are made: in this process, in a pool of processes, or on a Dask cluster.

    A call whose worker dies is made once more, alone, after the others. A call that cannot be
    pickled is made in this process, unless there is a timeout.

    Args:
        n_jobs: The number of processes; −1 for one a core. With 1, and no timeout, it is this one.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        timeout: The seconds after which a call is stopped.
    """

    def __init__(
        self, n_jobs: int = 1, scheduler: str | None = None, timeout: float | None = None
    ) -> None:
        if not (
            _is_number(n_jobs) and n_jobs % 1 == 0 and (n_jobs == -1 or 0 < n_jobs <= MAX_JOBS)
        ):
            raise ValueError(
                f"n_jobs must be from 1 to {MAX_JOBS:,}, or -1 for one process a core, "
                f"got {n_jobs!r}"
            )
        if not isinstance(scheduler, str | None):
            raise ValueError(f"scheduler must be an address, got {scheduler!r}")
        if timeout is not None and not (_is_number(timeout) and 0 < timeout <= MAX_TIMEOUT):
            raise ValueError(
                f"timeout must be a positive number of seconds up to {MAX_TIMEOUT:,}, "
                f"got {timeout!r}"
            )
        self.n_jobs, self.scheduler, self.timeout = int(n_jobs), scheduler, timeout
        self._name = uuid.uuid4().hex  # workers import the user's modules anew for each pool

    def gather(
        self, calls: Sequence[Callable[[], Value]], title: str, progress: bool | None
    ) -> list[Value]:
        """The value of each call, behind a progress bar."""
        with notifying_once():
            return list(bar(self.map(calls), title, len(calls), "job", progress))

    def map(self, calls: Sequence[Callable[[], Value]]) -> Iterator[Value]:
        """The value of each call, in order. A call that raises, or is lost, ends the map."""
        arrived: dict[int, Value] = {}
        following, is_lone = 0, len(calls) < 2 and not (self.scheduler or self.timeout)
        with closing((Pool() if is_lone else self).outcomes(calls)) as outcomes:
            for number, outcome in outcomes:
                if isinstance(outcome, Lost):
                    raise ChildProcessError(f"task {number + 1} of {len(calls)}: {outcome.message}")
                arrived[number] = outcome
                while following in arrived:
                    yield arrived.pop(following)
                    following += 1

    def outcomes(
        self, calls: Sequence[Callable[[], Value]], modules: Iterable[str] = ()
    ) -> Generator[tuple[int, Value | Lost], None, None]:
        """Yield each call's number with its value, or with how it was lost, as it finishes.

        Args:
            modules: The users' modules that the calls import by name, for a cluster's workers.
        """
        count = 1 if IN_WORKER.get() else loky.cpu_count() if self.n_jobs == -1 else self.n_jobs
        if not calls or (count == 1 and not (self.scheduler or self.timeout)):
            yield from enumerate(call() for call in calls)
            return
        contexts, modules, unsent = snapshot(), set(modules), dict[int, Lost]()

        def packed(numbers: Iterable[int]) -> Iterator[tuple[int, Packed]]:
            for number in numbers:
                if isinstance(call := Packed.of(calls[number], contexts), Lost):
                    unsent[number] = call
                else:
                    yield number, call

        batches: list[Sequence[int]] = [range(len(calls))]
        for batch in batches:  # the list grows on the way
            with closing(self._send(packed(batch), count, modules)) as replies:
                for number, reply in replies:
                    notify(reply.notices)
                    if reply.error:
                        raise reply.error
                    cause = reply.value.cause if isinstance(reply.value, Lost) else None
                    if cause == DIED.cause and batch is batches[0]:
                        batches.append([number])
                    elif cause == "unsent":
                        unsent[number] = reply.value
                    else:
                        yield number, reply.value
        for number, lost in unsent.items():
            if self.timeout:
                yield number, lost._replace(message=f"a timeout needs a worker, and {lost.message}")
            else:
                notify([(f"some work stays in this process, as {lost.message}", RuntimeWarning)])
                yield number, calls[number]()

    def _send(
        self, calls: Iterable[tuple[int, Packed]], count: int, modules: set[str]
    ) -> Generator[tuple[int, Reply], None, None]:
        if self.scheduler:
            return on_cluster(calls, self.scheduler, self.timeout, self._name, modules)
        return on_processes(calls, count, self.timeout, self._name)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
