"""Making runs: in this process, in a pool of processes, or on a Dask cluster."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from numpy.random import SeedSequence

from counterplay.evaluation.results import Failure
from counterplay.evaluation.settings import Experiment, fresh_token
from counterplay.evaluation.store import Run
from counterplay.play import play_episodes
from counterplay.wrappers.naming import AgentSpec

Outcome = Run | Failure

PATIENCE = 600  # seconds to wait for a cluster's first worker, or for one to come back


@dataclass(frozen=True)
class Task:
    """One run to make. It holds all that a worker needs."""

    experiment: Experiment
    spec: AgentSpec
    revision: str
    seed: int
    compiled: bool

    def __call__(self) -> Run | Failure:
        """Make the run. Whatever it raises is returned, so that it loses only itself."""
        spec, started = self.spec, time.perf_counter()
        try:
            with self.experiment.make() as env:
                observation, _ = env.reset(seed=self.seed)
                agent = spec.build(env, self.seed)
                episodes = self.experiment.setting.episodes
                anew = partial(self._anew, env)
                record = play_episodes(env, agent, observation, episodes, anew, self.compiled)
                role = spec.role(agent, env)
        except (Exception, SystemExit) as error:
            origin = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{os.path.basename(origin.filename)}, line {origin.lineno}"
            return self.failure(
                f"{type(error).__name__}: {error} ({where})", traceback.format_exc()
            )
        return Run(
            setting=self.experiment.setting,
            agent=spec.label,
            definition=spec.text,
            revision=self.revision,
            role=role,
            seed=self.seed,
            seconds=time.perf_counter() - started,
            finished=time.time(),
            record=record,
        )

    def _anew(self, env: Any, episode: int) -> Any:
        """The agent for a later episode, on a seed of its own."""
        return self.spec.build(env, int(SeedSequence([self.seed, episode]).generate_state(1)[0]))

    def failure(self, error: str, story: str = "") -> Failure:
        """The outcome of this run, had it failed."""
        line, key = " ".join(error.split()), self.experiment.setting.key
        return Failure(key, self.spec.label, self.revision, self.seed, line, story or line)


def execute(tasks: list[Task], n_jobs: int, scheduler: str | None = None) -> Iterator[Outcome]:
    """Yield each outcome as it arrives. A trained model stays in the process that holds it."""
    portable = [task for task in tasks if not task.spec.is_model]
    if portable and scheduler is not None:
        yield from _on_dask(portable, scheduler)
    elif n_jobs == 1 or len(portable) < 2:
        yield from (task() for task in portable)
    else:
        yield from _on_processes(portable, n_jobs)
    yield from (task() for task in tasks if task.spec.is_model)


def _on_processes(tasks: list[Task], n_jobs: int) -> Iterator[Outcome]:
    # Joblib replaces its idle workers when `initargs` change. Old ones would miss a change of
    # folder or path, and would keep the user's modules as they were when first imported.
    has_code = any(task.spec.is_users or task.experiment.has_code for task in tasks)
    context = os.getcwd(), tuple(sys.path), has_code and fresh_token()
    options = {"n_jobs": n_jobs, "initializer": len, "initargs": (context,)}
    return _surviving(tasks, lambda: _pool(**options), TerminatedWorkerError)


def _on_dask(tasks: list[Task], scheduler: str) -> Iterator[Outcome]:
    """Workers are sent the files that the runs read, and the user's single-file modules."""
    try:
        import distributed
    except ImportError:
        raise ValueError(
            "a scheduler needs Dask: install counterplay with its dask extra"
        ) from None
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise ValueError(f"scheduler={scheduler!r} cannot be reached: {error}") from None
    options = {"client": client, "wait_for_workers_timeout": 0}
    with client, joblib.parallel_config("dask", **options) as config:
        _mend(config["backend"])
        users = {task.spec.target for task in tasks if task.spec.text and task.spec.is_users}
        for name in {target.partition(":")[0] for target in users}:
            _upload(client, name)
        packed = {each: each.with_files() for each in {task.experiment for task in tasks}}
        tasks = [replace(task, experiment=packed[task.experiment]) for task in tasks]
        yield from _surviving(tasks, lambda: _staffed_pool(client), distributed.KilledWorker)


def _staffed_pool(client: Any) -> joblib.Parallel:
    """Wait for a worker by sending a task, which also wakes a cluster that scales on demand.

    Joblib's own wait would blame our run for a worker that died under its probe.
    """
    try:
        if not client.nthreads():
            client.submit(int, pure=False).exception(timeout=PATIENCE)
    except TimeoutError:
        address = client.scheduler.address
        raise ValueError(f"scheduler={address!r} had no worker for {PATIENCE} s") from None
    return _pool(n_jobs=-1)


def _mend(backend: Any) -> None:
    """Correct two habits of joblib's Dask backend.

    Told of a single thread, it would make the runs here and not on the cluster. And it never hears
    of a task that the scheduler has given up, so it would wait for ever.
    """
    threads, submit = backend.effective_n_jobs, backend.submit

    def submit_and_listen(batch: Any, callback: Any) -> Future:
        future = submit(batch, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future

    backend.effective_n_jobs = lambda n_jobs: max(threads(n_jobs), 2)
    backend.submit = submit_and_listen


def _upload(client: Any, name: str) -> None:
    module = import_module(name)
    if not module.__package__ and str(module.__file__).endswith(".py"):
        try:
            client.upload_file(module.__file__)
        except ImportError as error:
            raise ValueError(
                f"the cluster cannot import {name}: {error}. It is sent that one file; whatever "
                "the file imports must be installed there"
            ) from None


def _pool(**options: object) -> joblib.Parallel:
    return joblib.Parallel(return_as="generator_unordered", batch_size=1, **options)


def _surviving(
    tasks: list[Task], pool: Callable[[], joblib.Parallel], death: type[Exception]
) -> Iterator[Outcome]:
    """When a worker dies, run the first unfinished task alone, and then go on with the rest.

    So a run that kills its worker fails once its turn comes, and no other run is lost.
    """
    pending, alone = dict(enumerate(tasks)), False
    while pending:
        numbers = [next(iter(pending))] if alone else list(pending)
        try:
            for number, outcome in pool()(
                [joblib.delayed(_numbered)(n, pending[n]) for n in numbers]
            ):
                del pending[number]
                yield outcome
        except death:
            if alone:
                yield pending.pop(numbers[0]).failure("its worker died, perhaps out of memory")
        alone = not alone


def _numbered(number: int, task: Task) -> tuple[int, Outcome]:
    return number, task()
