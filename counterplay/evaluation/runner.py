"""Evaluations: what to run, what is missing, and what to say when a run fails."""

import os
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from counterplay.agents.progress import bar
from counterplay.core import checks
from counterplay.core.streams import MAX_SEED
from counterplay.evaluation.contents import Contents
from counterplay.evaluation.experiments import Experiment
from counterplay.evaluation.game_results import GameResults, results_type
from counterplay.evaluation.games import GameExperiment, Lineup
from counterplay.evaluation.metrics import Metric
from counterplay.evaluation.parallel import job_count
from counterplay.evaluation.provenance import Code, agent_code
from counterplay.evaluation.recipes import EnvLike, Wrappers
from counterplay.evaluation.results import Results
from counterplay.evaluation.settings import digest, fresh_token, readable
from counterplay.evaluation.store import Failure, Run, Seated, Store, revisions
from counterplay.evaluation.workers import Task, make_all, specs_of
from counterplay.play.fallbacks import explaining_once
from counterplay.play.naming import Agents, AgentSpec

MAX_SEEDS = 1_000_000
MAX_TIMEOUT = 10**8  # seconds


class Comparison:
    """Agents to run on one setting. Whatever is wrong with them is raised here, before any run."""

    def __init__(
        self,
        experiment: Experiment,
        agents: Agents | Mapping[Hashable, Agents],
        seeds: int | Iterable[int],
        metric: str | None = None,
        first_seed: int = 0,
    ) -> None:
        self.experiment, self.metric = experiment, metric
        self.seeds = [first_seed + seed for seed in _seeds(seeds)]
        self.specs: list[AgentSpec | Lineup] = experiment.entries(agents)
        names = experiment.check(self.specs, self.seeds[0])
        if metric is not None:
            name = Metric.parse(metric).name
            checks.choice("metric", name, names or [name])

    def tasks(self, compiled: bool) -> Iterator[Task]:
        """Every run."""
        known: dict[int, tuple[Seated, list[Code]]] = {}
        for entry in self.specs:
            specs = specs_of(entry)
            known |= {id(spec): _identify(spec) for spec in specs.values() if id(spec) not in known}
            seats = {seat: known[id(spec)][0] for seat, spec in specs.items()}
            code = list({each for spec in specs.values() for each in known[id(spec)][1]})
            revision = digest(seats) if isinstance(entry, Lineup) else seats.pop("").revision
            for seed in self.seeds:
                yield Task(self.experiment, entry, revision, seed, compiled, code, seats)


def evaluate(
    env_id: EnvLike,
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
    *,
    wrappers: Wrappers | None = None,
    metric: str | None = None,
    timeout: float | None = None,
) -> Results:
    """Run each agent on each seed. On one seed all agents meet the same instance.

    Args:
        env_id: Any Gymnasium ID, or a function that makes an environment, or `module:` either. A
            dict of one gives it a label, which vouches that its code is unchanged.
        agents: A list of agents, named as for `make_agent`, or a dict from labels to agents.
        seeds: A count, for the seeds from 0, or the seeds themselves.
        env_kwargs: Arguments for the environment.
        out: A folder for the runs and the report. Runs found there are not made again, except
            those of your own code or model that is neither registered nor labelled.
        n_jobs: The number of processes; −1 for one a core.
        compiled: False forces the Gymnasium loop, which gives the same results.
        progress: Whether to show a progress bar. By default, on a terminal.
        report: False leaves only the runs in `out`.
        episodes: Each run builds its agent once, and averages this many episodes, with the agent's
            `reset()` between them. One without `reset()` is built for each.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        wrappers: Functions from an environment to an environment, innermost first, or names such
            as `"TimeLimit(max_episode_steps=50)"`.
        metric: What the summary and the report rank by, in place of the environment's headline.
        timeout: The seconds after which a run is stopped, and counts as failed.

    Returns:
        The results. A run that raises is warned of and listed in `.failures`.
    """
    experiment = Experiment(env_id, env_kwargs, episodes, wrappers)
    comparison = Comparison(experiment, agents, seeds, metric)
    return compare([comparison], out, n_jobs, compiled, progress, report, scheduler, timeout)[0]


def evaluate_game(
    game_id: EnvLike,
    seats: Mapping[Any, Agents],
    seeds: int | Iterable[int] = 10,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    api: str | None = None,
    out: str | os.PathLike[str] | None = None,
    n_jobs: int = 1,
    episodes: int = 1,
    scheduler: str | None = None,
    compiled: bool = True,
    progress: bool | None = None,
    report: bool = True,
    wrappers: Wrappers | None = None,
    metric: str | None = None,
    timeout: float | None = None,
) -> GameResults:
    """Play every combination of the seats' agents on each seed. Other arguments as for `evaluate`.

    Args:
        game_id: Any PettingZoo ID, or a function that makes a game, or `module:` either.
        seats: For a seat, an agent or several, as `evaluate` takes them. The seats that a pattern
            such as `"vendor_*"` matches all get the same agent. Seats left out act at random.
        api: `"aec"` or `"parallel"`. By default the first of these that the game has.
    """
    experiment = GameExperiment(game_id, env_kwargs, episodes, wrappers, api)
    comparison = Comparison(experiment, seats, seeds, metric)
    return compare([comparison], out, n_jobs, compiled, progress, report, scheduler, timeout)[0]


def compare(
    comparisons: Sequence[Comparison],
    out: str | os.PathLike[str] | None,
    n_jobs: int,
    compiled: bool = True,
    progress: bool | None = None,
    report: bool = True,
    scheduler: str | None = None,
    timeout: float | None = None,
) -> list[Any]:
    """Make the missing runs of different settings, all in one pool. Arguments as for `evaluate`."""
    n_jobs, store = job_count(n_jobs), None if out is None else Store(out)
    if timeout is not None:
        timeout = checks.number("timeout", checks.positive("timeout", timeout), 0, MAX_TIMEOUT)
    if store and report:
        from counterplay.evaluation import report as reports

        reports.EVALUATION.prepare(store.folder)
    if store:
        store.create()
    outcomes: dict[str, dict[tuple[str, int], Run | Failure | None]] = {}
    missing, resumed, current = [], [], dict[tuple[str, str], str]()
    for comparison in comparisons:
        setting = comparison.experiment.setting
        own = outcomes[setting.key] = {}
        for task in comparison.tasks(compiled):
            label, seed = readable(task.spec.label), task.seed
            own[label, seed] = store.find(setting, label, task.revision, seed) if store else None
            if not own[label, seed]:
                missing.append(replace(task, timeout=timeout, keeps_models=bool(store)))
            if seed == comparison.seeds[0]:
                current |= revisions(task.failure(""))
        resumed.append(sum(map(bool, own.values())))
    if store:
        store.declare(current)

    name = setting.env_id.rpartition("/")[2] if len(comparisons) == 1 else "sweep"
    total = len(missing) + sum(resumed)
    made = make_all(missing, n_jobs if total > 1 else 1, scheduler)
    with explaining_once():
        for outcome, models in bar(made, name, total, "run", progress, sum(resumed)):
            key = outcome.setting.key if isinstance(outcome, Run) else outcome.key
            outcomes[key][outcome.agent, outcome.seed] = outcome
            if store and isinstance(outcome, Run):
                store.save(outcome, models)
            elif store and isinstance(outcome, Failure):
                store.save_failure(outcome)

    everything = []
    for comparison, own, count in zip(comparisons, outcomes.values(), resumed, strict=True):
        runs = [outcome for outcome in own.values() if isinstance(outcome, Run)]
        failures = [outcome for outcome in own.values() if isinstance(outcome, Failure)]
        _warn_of(failures)
        kind = results_type(comparison.experiment.setting)
        everything.append(kind(runs, failures, count, comparison.metric))
    if store and report:
        reports.write_report(store.folder, everything)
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


def _identify(spec: AgentSpec) -> tuple[Seated, list[Code]]:
    """With what must be the same for a stored run to count. A label vouches for other code."""
    code, contents = agent_code(spec), Contents()
    contents.of({} if spec.is_saved else spec.options)
    versions = [*(each.version for each in code), *contents.files.values(), *spec.checksums]
    if None in versions and not spec.named:
        revision = fresh_token()
    else:
        revision = digest([spec.text, *versions] if any(versions) else spec.text)
    return Seated(readable(spec.label), spec.text, revision), code


def _warn_of(failures: list[Failure]) -> None:
    by_agent: dict[str, list[Failure]] = {}
    for failure in failures:
        by_agent.setdefault(failure.agent, []).append(failure)
    for agent, lost in by_agent.items():
        message = f"agent {agent!r} failed in {len(lost)} run(s), first on seed {lost[0].seed}"
        warnings.warn(f"{message}: {lost[0].error}", RuntimeWarning, stacklevel=4)
