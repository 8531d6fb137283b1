"""Making runs: in this process, in a pool of processes, or on a Dask cluster."""

import os
import pickle
import queue
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from functools import partial

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from counterplay.evaluation.cluster import Cluster
from counterplay.evaluation.deadlines import Watched
from counterplay.evaluation.experiments import Experiment
from counterplay.evaluation.games import Lineup
from counterplay.evaluation.parallel import call_with, processes, users_agents
from counterplay.evaluation.provenance import Code
from counterplay.evaluation.settings import readable
from counterplay.evaluation.store import Failure, Run, Seated
from counterplay.play.fallbacks import explain
from counterplay.play.naming import AgentSpec

Outcome = Run | Failure
Done = tuple[Outcome, Mapping[str, bytes]]  # with the models that it trained, by seat

PATIENCE = 600  # seconds to wait for a cluster's first worker, or for one to come back
_DIED = "its worker died, perhaps out of memory"


@dataclass(frozen=True)
class Task:
    """One run to make. It holds all that a worker needs.

    Attributes:
        code: The users' code behind its agents.
        seats: In a game, who sits where.
        timeout: The seconds after which it is stopped.
        keeps_models: Whether those that it trains are wanted.
    """

    experiment: Experiment
    spec: AgentSpec | Lineup
    revision: str
    seed: int
    compiled: bool
    code: Sequence[Code] = ()
    seats: Mapping[str, Seated] = field(default_factory=dict)
    timeout: float | None = None
    keeps_models: bool = False

    def __call__(self) -> Outcome:
        """Make the run. Whatever it raises is returned, so that it loses only itself."""
        return self.make()[0]

    @property
    def specs(self) -> Mapping[str, AgentSpec]:
        """Its agents by seat, or the only one by ""."""
        return specs_of(self.spec)

    def make(self) -> Done:
        """The same, with the models."""
        started = time.perf_counter()
        try:
            record, roles, agents = self.experiment.play(self.spec, self.seed, self.compiled)
            trained = [seat for seat in agents if self.keeps_models and self.specs[seat].trains]
            models = {seat: agents[seat].saved() for seat in trained}  # type: ignore[attr-defined]
        except (Exception, SystemExit) as error:
            origin = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{os.path.basename(origin.filename)}, line {origin.lineno}"
            line = f"{type(error).__name__}: {error} ({where})"
            return self.failure(line, traceback.format_exc()), {}
        run = Run(
            setting=self.experiment.setting,
            agent=readable(self.spec.label),
            definition=getattr(self.spec, "text", None),
            revision=self.revision,
            role=roles.get("", "learner"),
            seed=self.seed,
            seconds=time.perf_counter() - started,
            finished=time.time(),
            record=record,
            seats={
                s: each._replace(role=roles.get(s, each.role)) for s, each in self.seats.items()
            },
        )
        return run, models

    def make_in_time(self, process: Watched) -> Done:
        """The same, in a process that ends at the timeout."""
        assert self.timeout
        try:
            done, messages = process.call(
                partial(call_with, users_agents(), self.make), self.timeout
            )
        except TimeoutError as error:
            return self.failure(f"timeout: {error.args[0]}", error.args[1]), {}
        except (ChildProcessError, BrokenPipeError):
            process.stop()
            return self.failure(_DIED), {}
        except (pickle.PicklingError, TypeError) as error:
            return self.failure(f"with a timeout it must be pickled, but cannot be: {error}"), {}
        explain(messages)
        return done

    def failure(self, error: str, story: str = "") -> Failure:
        """The outcome of this run, had it failed."""
        line, setting = readable(" ".join(error.split())), self.experiment.setting
        names = setting.key, readable(self.spec.label), self.revision, self.seed
        return Failure(*names, line, story or line, setting, self.seats)


def specs_of(entry: AgentSpec | Lineup) -> Mapping[str, AgentSpec]:
    """A line-up's agents by seat, or a single agent by ""."""
    return entry.seats if isinstance(entry, Lineup) else {"": entry}


def execute(tasks: list[Task], n_jobs: int, scheduler: str | None = None) -> Iterator[Outcome]:
    """Yield each outcome as it arrives."""
    return (outcome for outcome, _ in make_all(tasks, n_jobs, scheduler))


def make_all(tasks: list[Task], n_jobs: int, scheduler: str | None = None) -> Iterator[Done]:
    """The same, with the models. A model in memory stays on this machine, and in this process."""
    local: list[Task] = []
    portable: list[Task] = []
    for task in tasks:
        (local if any(spec.is_model for spec in task.specs.values()) else portable).append(task)
    if portable and scheduler is not None:
        yield from _on_dask(portable, scheduler)
    elif n_jobs != 1 and portable and not portable[0].timeout:
        yield from _on_processes(portable, n_jobs)
    else:
        local = portable + local
    if local and local[0].timeout:
        yield from _on_watched_processes(local, joblib.effective_n_jobs(n_jobs))
    else:
        yield from (task.make() for task in local)


def _on_processes(tasks: list[Task], n_jobs: int) -> Iterator[Done]:
    """When a worker dies, run the first unfinished task alone, and then go on with the rest.

    So a run that kills its worker fails once its turn comes, and no other run is lost.
    """
    fresh, agents = bool(_users_code(tasks)), users_agents()
    pool = processes(n_jobs, fresh, return_as="generator_unordered", batch_size=1)
    pending, alone = dict(enumerate(tasks)), False
    while pending:
        numbers = [next(iter(pending))] if alone else list(pending)
        calls = [
            joblib.delayed(call_with)(agents, partial(_numbered, n, pending[n])) for n in numbers
        ]
        try:
            for (number, done), messages in pool(calls):
                del pending[number]
                explain(messages)
                yield done
        except TerminatedWorkerError:
            if alone:
                yield pending.pop(numbers[0]).failure(_DIED), {}
        alone = not alone


def _numbered(number: int, task: Task) -> tuple[int, Done]:
    return number, task.make()


def _on_watched_processes(tasks: list[Task], count: int) -> Iterator[Done]:
    """A thread waits for each process, so that the end of one costs no other its run."""
    everyone, idle = [Watched() for _ in range(count)], queue.SimpleQueue[Watched]()
    for process in everyone:
        idle.put(process)

    def make(task: Task) -> tuple[Done, set[str]]:
        process = idle.get()
        try:
            return call_with([], partial(task.make_in_time, process))
        finally:
            idle.put(process)

    threads = ThreadPoolExecutor(count)
    try:
        for future in as_completed(threads.submit(make, task) for task in tasks):
            done, messages = future.result()
            explain(messages)
            yield done
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for process in everyone:
            process.stop()


def _on_dask(tasks: list[Task], scheduler: str) -> Iterator[Done]:
    """Runs whose worker died are made again at the end, each alone, and only then blamed."""
    modules = {code.module for code in _users_code(tasks) if code.module} - {"__main__"}
    packed = {each: each.with_files() for each in {task.experiment for task in tasks}}
    tasks = [replace(task, experiment=packed[task.experiment]) for task in tasks]
    with Cluster(scheduler, modules, PATIENCE) as cluster:
        cluster.check_workers()
        batches = [tasks]
        for batch in batches:  # the list grows on the way
            for task, result in cluster.run((task, partial(_far_away, task)) for task in batch):
                if result is not None:
                    explain(result[1])
                    yield result[0]
                elif batch is tasks:
                    batches.append([task])
                else:
                    yield task.failure(_DIED), {}


def _far_away(task: Task) -> Done:
    with Watched() as process:
        return task.make_in_time(process) if task.timeout else task.make()


def _users_code(tasks: list[Task]) -> set[Code]:
    return {code for task in tasks for code in (*task.experiment.code, *task.code)}
