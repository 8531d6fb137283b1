"""Making runs: in this process, in a pool of processes, or on a Dask cluster."""

import os
import time
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import gymnasium
import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from numpy.random import SeedSequence

from counterplay.agents.base import Agent
from counterplay.evaluation.cluster import Cluster
from counterplay.evaluation.parallel import call_with, processes, users_agents
from counterplay.evaluation.provenance import Code
from counterplay.evaluation.results import Failure
from counterplay.evaluation.settings import Experiment
from counterplay.evaluation.store import Run
from counterplay.play import play_episodes
from counterplay.play.fallbacks import explain
from counterplay.play.naming import AgentSpec

Outcome = Run | Failure

PATIENCE = 600  # seconds to wait for a cluster's first worker, or for one to come back
_DIED = "its worker died, perhaps out of memory"


@dataclass(frozen=True)
class Task:
    """One run to make. It holds all that a worker needs."""

    experiment: Experiment
    spec: AgentSpec
    revision: str
    seed: int
    compiled: bool
    code: Sequence[Code] = ()  # the users', behind the agent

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

    def _anew(self, env: gymnasium.Env, episode: int) -> Agent:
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
            for (number, outcome), messages in pool(calls):
                del pending[number]
                explain(messages)
                yield outcome
        except TerminatedWorkerError:
            if alone:
                yield pending.pop(numbers[0]).failure(_DIED)
        alone = not alone


def _numbered(number: int, task: Task) -> tuple[int, Outcome]:
    return number, task()


def _on_dask(tasks: list[Task], scheduler: str) -> Iterator[Outcome]:
    """Runs whose worker died are made again at the end, each alone, and only then blamed."""
    modules = {code.module for code in _users_code(tasks) if code.module} - {"__main__"}
    packed = {each: each.with_files() for each in {task.experiment for task in tasks}}
    tasks = [replace(task, experiment=packed[task.experiment]) for task in tasks]
    with Cluster(scheduler, modules, PATIENCE) as cluster:
        cluster.check_workers()
        batches = [tasks]
        for batch in batches:  # the list grows on the way
            for task, result in cluster.run((task, task) for task in batch):
                if result is not None:
                    explain(result[1])
                    yield result[0]
                elif batch is tasks:
                    batches.append([task])
                else:
                    yield task.failure(_DIED)


def _users_code(tasks: list[Task]) -> set[Code]:
    return {code for task in tasks for code in (*task.experiment.code, *task.code)}
