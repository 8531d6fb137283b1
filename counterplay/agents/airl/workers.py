"""Where trainings run: in this process, in a pool of processes, or on a Dask cluster."""

import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import gymnasium
import joblib

from counterplay.agents.airl.checkpoints import load, read_folder, save, shows
from counterplay.agents.airl.interfaces import Environment
from counterplay.agents.airl.keys import file_for, signature
from counterplay.agents.processes import Parcel, dask_client, job_count, processes
from counterplay.agents.progress import bar
from counterplay.core import checks
from counterplay.storage.paths import FilePath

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
        is_here = self.scheduler is None and (self.n_jobs == 1 or len(calls) < 2)
        results = (call() for call in calls) if is_here else self._elsewhere(calls)
        with bar(
            results, title, len(calls), "training", len(calls) > 1 and shows(self.progress)
        ) as shown:
            shown.leave = bool(self.progress)
            yield from shown

    def _elsewhere(self, calls: Sequence[Callable[[], Value]]) -> Iterator[Value]:
        registered = _registrations()
        parcels = [_packed(call, registered) for call in calls]
        if self.scheduler is None:
            pool = processes(self.n_jobs, self._era, return_as="generator", batch_size=1)
            yield from pool(map(joblib.delayed(pickle.loads), parcels))
        elif parcels:
            with dask_client(self.scheduler) as client:
                for future in client.map(pickle.loads, parcels, pure=False):
                    yield future.result()


def _packed(call: Callable[[], object], registered: list[bytes]) -> bytes:
    try:
        return cloudpickle.dumps(Parcel(_unpack, call, registered))
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(f"a training cannot be sent to a worker: {error}") from None


def _registrations() -> list[bytes]:
    """The IDs that the user has registered here, which a factory may name."""
    packed = []
    for spec in gymnasium.registry.values():
        if not str(spec.entry_point).startswith(("gymnasium.", "counterplay.")):
            with suppress(pickle.PicklingError, TypeError):
                packed.append(cloudpickle.dumps(spec))
    return packed


def _unpack(call: Callable[[], Value], registered: list[bytes]) -> Value:
    for packed in registered:
        with suppress(ImportError):  # it matters only if it is made, and Gymnasium then says so
            spec = pickle.loads(packed)
            gymnasium.registry[spec.id] = spec
    return call()
