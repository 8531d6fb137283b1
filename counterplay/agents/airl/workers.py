"""Where trainings run: in this process, in a pool of processes, or on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import gymnasium

from counterplay.agents.airl.checkpoints import file_for, load, read_folder, save, signature
from counterplay.agents.airl.interfaces import Environment
from counterplay.core import checks
from counterplay.parallel.calls import IN_WORKER
from counterplay.parallel.pool import Pool
from counterplay.parallel.progress import bar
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
        self._pool = Pool(n_jobs, scheduler)
        self.n_jobs, self.scheduler = self._pool.n_jobs, scheduler
        self.progress = None if progress is None else checks.flag("progress", progress)
        self.checkpoint = read_folder(checkpoint)

    @classmethod
    def of(cls, workers: "Workers | None") -> "Workers":
        """Validate an argument. None is this process, without a bar or a checkpoint."""
        if not isinstance(workers, Workers | None):
            raise ValueError(f"workers must be a Workers, got {checks.shown(workers)}")
        return workers or cls(progress=False)

    def file(
        self, name: str, environment: Environment, *parts: object, rewards: Sequence[object] = ()
    ) -> Path | None:
        """The checkpoint of the work that an environment, these parts and any rewards decide."""
        folder = self.checkpoint
        return folder and file_for(folder, name, signature(environment, *rewards), *parts)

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
        if self.n_jobs != 1 or self.scheduler:
            registered = _registrations()
            calls = [partial(_with_registered, call, registered) for call in calls]
        progress = len(calls) > 1 and self.progress
        with bar(self._pool.map(calls), title, len(calls), "training", progress) as shown:
            shown.leave = bool(self.progress)
            yield from shown


def _registrations() -> list[bytes]:
    """The IDs that the user has registered here, which a factory may name."""
    packed = []
    for spec in gymnasium.registry.values():
        if not str(spec.entry_point).startswith(("gymnasium.", "counterplay.")):
            with suppress(pickle.PicklingError, TypeError):
                packed.append(cloudpickle.dumps(spec))
    return packed


def _with_registered(call: Callable[[], Value], registered: list[bytes]) -> Value:
    for packed in registered if IN_WORKER.get() else ():
        with suppress(ImportError):  # it matters only if it is made, and Gymnasium then says so
            spec = pickle.loads(packed)
            gymnasium.registry[spec.id] = spec
    return call()
