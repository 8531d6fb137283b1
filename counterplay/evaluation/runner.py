"""Scheduling runs: what is missing, where it runs, and what happens when one fails."""

import os
import sys
import time
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import joblib
from tqdm import tqdm

from counterplay.core import checks
from counterplay.core.streams import MAX_SEED
from counterplay.evaluation.results import Failure, Results
from counterplay.evaluation.settings import Experiment, digest, fresh_token
from counterplay.evaluation.store import Run, Store
from counterplay.play import play_episodes
from counterplay.wrappers.naming import AgentSpec, agent_specs

MAX_SEEDS = 1_000_000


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
                record = play_episodes(env, agent, observation, episodes, compiled=self.compiled)
                role = spec.role(agent, env)
        except (Exception, SystemExit) as error:
            origin = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{os.path.basename(origin.filename)}, line {origin.lineno}"
            line = " ".join(f"{type(error).__name__}: {error} ({where})".split())
            return Failure(spec.label, self.revision, self.seed, line, traceback.format_exc())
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


def evaluate(
    env_id: str,
    agents: Any,
    seeds: int | Iterable[int] = 10,
    env_kwargs: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    n_jobs: int = 1,
    compiled: bool = True,
    progress: bool | None = None,
    report: bool = True,
    episodes: int = 1,
) -> Results:
    """Run each agent on each seed. On one seed all agents meet the same instance.

    Args:
        env_id: A Gymnasium ID.
        agents: A list of agents, named as for `make_agent`, or a dict from labels to agents.
        seeds: A count, for the seeds from 0, or the seeds themselves.
        env_kwargs: Arguments for the environment.
        out: A folder for the runs, `summary.csv` and `report.html`. Runs found there are not
            made again, except those of your own code or model without a label from a dict.
        n_jobs: The number of processes; −1 for one a core.
        compiled: False forces the Gymnasium loop, which gives the same results.
        progress: Whether to show a progress bar. By default, on a terminal.
        report: False leaves only the runs in `out`.
        episodes: Each run builds its agent once, and averages this many episodes, with the agent's
            `reset()` between them. For families whose prior is fixed and known.

    Returns:
        The results. A run that raises is warned of and listed in `.failures`.
    """
    experiment, specs, seeds = (
        Experiment(env_id, env_kwargs, episodes),
        agent_specs(agents),
        _seeds(seeds),
    )
    n_jobs = job_count(n_jobs)
    with experiment.make() as env:
        env.reset(seed=seeds[0])
        for spec in specs:
            spec.check(env, episodes=experiment.setting.episodes)
    store = None if out is None else Store(out)
    if store:
        store.create()

    outcomes: dict[tuple[str, int], Any] = {}
    missing = []
    for spec in specs:
        revision = _revision(experiment, spec)
        for seed in seeds:
            found = store and store.find(experiment.setting, spec.label, revision, seed)
            outcomes[spec.label, seed] = found
            if not found:
                missing.append(Task(experiment, spec, revision, seed, compiled))
    resumed = len(outcomes) - len(missing)
    hidden = None if progress is None else not progress
    bar = {"total": len(outcomes), "initial": resumed, "unit": "run", "disable": hidden}
    for outcome in tqdm(_execute(missing, n_jobs), desc=experiment.spec.name, **bar):
        outcomes[outcome.agent, outcome.seed] = outcome
        if store and isinstance(outcome, Run):
            store.save(outcome)

    runs = [outcome for outcome in outcomes.values() if isinstance(outcome, Run)]
    failures = [outcome for outcome in outcomes.values() if isinstance(outcome, Failure)]
    _warn_of(failures)
    results = Results(runs, failures, resumed)
    if store and runs and report:
        from counterplay.evaluation.report import write_report

        write_report(store.folder, results)
    return results


def job_count(n_jobs: Any) -> int:
    """Validate a number of processes."""
    if checks.integer("n_jobs", n_jobs, -1, 4096) == 0:
        raise ValueError("n_jobs must be positive, or -1 for one process a core, got 0")
    return int(n_jobs)


def _seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        return list(range(checks.integer("seeds", seeds, 1, MAX_SEEDS)))
    chosen = [
        checks.integer("each of seeds", seed, 0, MAX_SEED)
        for seed, _ in zip(seeds, range(MAX_SEEDS + 1), strict=False)
    ]
    if not 0 < len(set(chosen)) == len(chosen) <= MAX_SEEDS:
        raise ValueError(
            f"seeds must hold 1 to {MAX_SEEDS:,} different numbers, got {checks.shown(chosen)}"
        )
    return chosen


def _revision(experiment: Experiment, spec: AgentSpec) -> str:
    """What must be the same for a stored run to count. An edit to code shows in no hash."""
    if experiment.has_code or (spec.is_users and not spec.named):
        return fresh_token()
    return digest(spec.text)


def _execute(tasks: list[Task], n_jobs: int) -> Iterator[Run | Failure]:
    """Yield each outcome as it arrives. A trained model stays in the process that holds it."""
    portable = [task for task in tasks if not task.spec.is_model]
    if n_jobs == 1 or len(portable) < 2:
        yield from (task() for task in tasks)
        return
    # Joblib replaces its idle workers when `initargs` change. Old ones would miss a change of
    # folder or path, and would keep the user's modules as they were when first imported.
    has_code = any(task.spec.is_users or task.experiment.has_code for task in portable)
    context = os.getcwd(), tuple(sys.path), has_code and fresh_token()
    parallel = joblib.Parallel(
        n_jobs, return_as="generator_unordered", batch_size=1, initializer=len, initargs=(context,)
    )
    yield from parallel(joblib.delayed(task)() for task in portable)
    yield from (task() for task in tasks if task.spec.is_model)


def _warn_of(failures: list[Failure]) -> None:
    by_agent: dict[str, list[Failure]] = {}
    for failure in failures:
        by_agent.setdefault(failure.agent, []).append(failure)
    for agent, lost in by_agent.items():
        message = f"agent {agent!r} failed in {len(lost)} run(s), first on seed {lost[0].seed}"
        warnings.warn(f"{message}: {lost[0].error}", RuntimeWarning, stacklevel=3)
