"""Evaluations: what to run, what is missing, and what to say when a run fails."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from counterplay.agents.progress import bar
from counterplay.core import checks
from counterplay.core.streams import MAX_SEED
from counterplay.evaluation.parallel import job_count
from counterplay.evaluation.provenance import Code, agent_code
from counterplay.evaluation.results import Failure, Results
from counterplay.evaluation.settings import Experiment, digest, fresh_token
from counterplay.evaluation.store import Run, Store
from counterplay.evaluation.workers import Task, execute
from counterplay.play.fallbacks import explaining_once
from counterplay.play.naming import Agents, AgentSpec, agent_specs

MAX_SEEDS = 1_000_000


class Comparison:
    """Agents to run on one setting. Whatever is wrong with them is raised here, before any run."""

    def __init__(self, experiment: Experiment, agents: Agents, seeds: int | Iterable[int]) -> None:
        self.experiment, self.specs, self.seeds = experiment, agent_specs(agents), _seeds(seeds)
        with experiment.make() as env:
            env.reset(seed=self.seeds[0])
            for spec in self.specs:
                spec.check(env)


def evaluate(
    env_id: str,
    agents: Agents,
    seeds: int | Iterable[int] = 10,
    env_kwargs: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    n_jobs: int = 1,
    compiled: bool = True,
    progress: bool | None = None,
    report: bool = True,
    episodes: int = 1,
    scheduler: str | None = None,
) -> Results:
    """Run each agent on each seed. On one seed all agents meet the same instance.

    Args:
        env_id: A Gymnasium ID, or `module:ID` to import the module that registers it.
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
            `reset()` between them. One without `reset()` is built for each.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.

    Returns:
        The results. A run that raises is warned of and listed in `.failures`.
    """
    comparison = Comparison(Experiment(env_id, env_kwargs, episodes), agents, seeds)
    return compare([comparison], out, n_jobs, compiled, progress, report, scheduler)[0]


def compare(
    comparisons: Sequence[Comparison],
    out: str | os.PathLike[str] | None,
    n_jobs: int,
    compiled: bool = True,
    progress: bool | None = None,
    report: bool = True,
    scheduler: str | None = None,
) -> list[Results]:
    """Make the missing runs of different settings, all in one pool. Arguments as for `evaluate`."""
    n_jobs, store = job_count(n_jobs), None if out is None else Store(out)
    if store:
        store.create()
    outcomes: dict[str, dict[tuple[str, int], Any]] = {}
    missing, resumed = [], []
    for comparison in comparisons:
        experiment = comparison.experiment
        own = outcomes[experiment.setting.key] = {}
        for spec in comparison.specs:
            code = agent_code(spec)
            revision = _revision(experiment, spec, code)
            for seed in comparison.seeds:
                own[spec.label, seed] = store and store.find(
                    experiment.setting, spec.label, revision, seed
                )
                if not own[spec.label, seed]:
                    missing.append(Task(experiment, spec, revision, seed, compiled, code))
        resumed.append(sum(map(bool, own.values())))

    name = comparisons[0].experiment.spec.name if len(comparisons) == 1 else "sweep"
    total = len(missing) + sum(resumed)
    made = execute(missing, n_jobs, scheduler)
    with explaining_once():
        for outcome in bar(made, name, total, "run", progress, sum(resumed)):
            key = outcome.setting.key if isinstance(outcome, Run) else outcome.key
            outcomes[key][outcome.agent, outcome.seed] = outcome
            if store and isinstance(outcome, Run):
                store.save(outcome)

    everything = []
    for own, count in zip(outcomes.values(), resumed, strict=True):
        runs = [outcome for outcome in own.values() if isinstance(outcome, Run)]
        failures = [outcome for outcome in own.values() if isinstance(outcome, Failure)]
        _warn_of(failures)
        everything.append(Results(runs, failures, count))
    if store and report and any(results.runs for results in everything):
        from counterplay.evaluation.report import write_report

        write_report(store.folder, everything)
    return everything


def _seeds(seeds: int | Iterable[int]) -> list[int]:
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


def _revision(experiment: Experiment, spec: AgentSpec, code: list[Code]) -> str:
    """What must be the same for a stored run to count. A label vouches for code with no version."""
    versions = [each.version for each in code]
    if experiment.has_code or (None in versions and not spec.named):
        return fresh_token()
    return digest([spec.text, *versions] if any(versions) else spec.text)


def _warn_of(failures: list[Failure]) -> None:
    by_agent: dict[str, list[Failure]] = {}
    for failure in failures:
        by_agent.setdefault(failure.agent, []).append(failure)
    for agent, lost in by_agent.items():
        message = f"agent {agent!r} failed in {len(lost)} run(s), first on seed {lost[0].seed}"
        warnings.warn(f"{message}: {lost[0].error}", RuntimeWarning, stacklevel=4)
