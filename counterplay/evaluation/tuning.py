"""Choosing an agent's options, on seeds that no evaluation scores."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from counterplay.core import checks
from counterplay.core.streams import TUNING_SEEDS
from counterplay.evaluation import grids
from counterplay.evaluation.comparisons import Comparison
from counterplay.evaluation.experiments import Experiment
from counterplay.evaluation.metrics import Metric
from counterplay.evaluation.recipes import EnvLike
from counterplay.evaluation.results import Results
from counterplay.evaluation.runner import compare
from counterplay.parallel.pool import Pool
from counterplay.play.wrapped import Wrappers


@dataclass(frozen=True)
class Tuning:
    """What `tune` found.

    Attributes:
        best: The agent with the chosen options, as a string that `evaluate` takes.
        options: Those options.
        table: The summary of all the candidates, best first. Its scores flatter the best.
        results: Their runs.
    """

    best: str
    options: dict[str, Any]
    table: pd.DataFrame
    results: Results


def tune(
    env_id: EnvLike,
    agent: str,
    grid: Mapping[str, Iterable[Any]],
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    seeds: int | Iterable[int] = 10,
    metric: str | None = None,
    episodes: int = 1,
    wrappers: Wrappers | None = None,
    out: str | os.PathLike[str] | None = None,
    n_jobs: int = 1,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool | None = None,
    trust_labels: bool = False,
) -> Tuning:
    """Try every combination of an agent's options. Other arguments are as for `evaluate`.

    The candidate with the best mean wins, among those that finish every run.

    Args:
        agent: A name or `"module:factory"`, with any options that are to stay fixed.
        grid: For each option, its values.
        seeds: They are moved above all that `evaluate` accepts, and above those of training.
        out: The runs and the report go to its folder `tuning`, apart from any evaluation.
    """
    if not isinstance(agent, str):
        raise ValueError(
            "agent must be a name, so that the choice can be written down: register it, or give "
            f"it as 'module:factory', got {checks.shown(agent)}"
        )
    candidates = {grids.with_options(agent, point): point for point in grids.points(grid)}
    experiment = Experiment(env_id, env_kwargs, episodes, wrappers)
    labelled = [{text: text} for text in candidates]
    comparison = Comparison(experiment, labelled, seeds, metric, TUNING_SEEDS, trust_labels)
    folder = None if out is None else Path(out, "tuning")
    [results] = compare([comparison], folder, Pool(n_jobs, scheduler, timeout), progress=progress)
    table, found = results.summary(), results.measure()[0]
    whole = table[table["runs"] == len(comparison.seeds)]
    if whole.empty:
        cause = results.failures[0].error if results.failures else f"{found.name} is NaN"
        raise ValueError(f"no candidate finished all its runs: {cause}")
    if found.better is None:
        raise ValueError(Metric(found.name).note)
    best = dict(zip(comparison.entries, candidates, strict=True))[whole["agent"].iloc[0]]
    return Tuning(best, candidates[best], table, results)
