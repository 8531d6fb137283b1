"""Where trainings run: in this process, in a pool of processes, or on a Dask cluster."""

import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import joblib

from counterplay.agents.airl.checkpoints import file_for, load, read_folder, save, shows, signature
from counterplay.agents.airl.interfaces import Environment
from counterplay.agents.processes import dask_client, job_count, processes
from counterplay.agents.progress import bar
from counterplay.core import checks
from counterplay.core.paths import FilePath

Value = TypeVar("Value")


class Workers:
    """Makes independent trainings. Their results do not depend on where.

    Args:
        n_jobs: The number of processes; −1 for one a core.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        checkpoint: A folder in which trainings are kept, and from which they resume.
        progress: Whether to show progress bars. By default, on a terminal.
    """

    def __init__(
        self,
        n_jobs: int = 1,
        scheduler: str | None = None,
        checkpoint: FilePath | None = None,
        progress: bool | None = None,
    ) -> None:
        if not isinstance(scheduler, str | None):
            raise ValueError(f"scheduler must be an address, got {checks.shown(scheduler)}")
        self.n_jobs, self.scheduler = job_count(n_jobs), scheduler
        self.progress = None if progress is None else checks.flag("progress", progress)
        self.checkpoint, self._era = read_folder(checkpoint), uuid.uuid4().hex

    @classmethod
    def of(cls, workers: "Workers | None") -> "Workers":
        """Validate an argument. None is this process, without a bar or a checkpoint."""
        if not isinstance(workers, Workers | None):
            raise ValueError(f"workers must be a Workers, got {checks.shown(workers)}")
        return workers or cls(progress=False)

    def file(self, name: str, environment: Environment, *parts: object) -> Path | None:
        """The checkpoint of the work in an environment that these parts decide."""
        return self.checkpoint and file_for(self.checkpoint, name, signature(environment), *parts)

    def run_or_load(
        self, title: str, calls: Sequence[Callable[[], Any]], files: Sequence[Path | None]
    ) -> list[Any]:
        """The number or the array of each call. One that has a file is made once."""
        found = [load(path) for path in files]
        missing = [number for number, stored in enumerate(found) if stored is None]
        results = self.run(title, [calls[number] for number in missing])
        for number, result in zip(missing, results, strict=True):
            found[number] = state = {"result": result}
            if path := files[number]:
                save(path, state)
        return [state["result"] for state in found if state]

    def run(self, title: str, calls: Sequence[Callable[[], Value]]) -> Iterator[Value]:
        """The result of each call, in order."""
        if self.scheduler is None and (self.n_jobs == 1 or len(calls) < 2):
            yield from self._counted(title, (call() for call in calls), len(calls))
        elif calls:
            with self._pool() as pool:
                sent = (joblib.delayed(pickle.loads)(_packed(call)) for call in calls)
                yield from self._counted(title, pool(sent), len(calls))

    def _counted(self, title: str, results: Iterator[Value], count: int) -> Iterator[Value]:
        with bar(results, title, count, "training", count > 1 and shows(self.progress)) as shown:
            shown.leave = bool(self.progress)
            yield from shown

    @contextmanager
    def _pool(self) -> Iterator[joblib.Parallel]:
        options = {"return_as": "generator", "batch_size": 1}
        if self.scheduler is None:
            yield processes(self.n_jobs, self._era, **options)
        else:
            with dask_client(self.scheduler) as client, client.as_current():
                yield joblib.Parallel(-1, backend="dask", client=client, **options)


class _Call:
    """A call that is made by unpickling it. So a scheduler sees bytes, and needs none of ours."""

    def __init__(self, call: Callable[[], object]) -> None:
        self.call = call

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call, ()


def _packed(call: Callable[[], object]) -> bytes:
    try:
        return cloudpickle.dumps(_Call(call))
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(f"a training cannot be sent to a worker: {error}") from None
