"""What a study works with, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import EllipsisType
from typing import NamedTuple, TypeVar

import numpy as np
from matplotlib.figure import Figure

from counterplay.core.checks import Floats
from counterplay.evaluation.results import Results
from counterplay.evaluation.runner import evaluate
from counterplay.parallel.pool import Pool
from counterplay.play.names import Agents
from counterplay.studies.claims import Claim

Value = TypeVar("Value")


class Findings(NamedTuple):
    """The end of a study.

    Attributes:
        setting: The sizes and the seeds, in a sentence.
        figures: Matplotlib figures, by caption.
        table: Rows of text, below a header row.
    """

    setting: str
    claims: list[Claim]
    figures: Mapping[str, Figure]
    table: list[list[str]] | None = None


@dataclass(frozen=True)
class Lab:
    """Runs a study's work in parallel, and keeps its evaluations in `folder` to resume from.

    Attributes:
        smoke: Whether the study is only to show that its code runs. A smoke run is also `quick`.
    """

    folder: Path
    quick: bool
    n_jobs: int
    progress: bool | None
    smoke: bool = False

    def pick(self, full: Value, quick: Value, smoke: Value | EllipsisType = ...) -> Value:
        """A setting: one for the full study, one for `--quick`, and one for `--smoke`.

        Args:
            smoke: The least that still computes every claim, table and figure. By default `quick`.
        """
        if self.smoke:
            return quick if isinstance(smoke, EllipsisType) else smoke
        return quick if self.quick else full

    def evaluate(
        self,
        env_id: str,
        agents: Agents,
        seeds: int | Iterable[int],
        episodes: int = 1,
        **arguments: object,
    ) -> Results:
        """`counterplay.evaluate`, except that a failed run stops the study."""
        results = evaluate(
            env_id,
            agents,
            seeds,
            arguments,
            self.folder,
            self.n_jobs,
            progress=self.progress,
            report=False,
            episodes=episodes,
        )
        for failure in results.failures:
            raise RuntimeError(f"{failure.agent} failed on seed {failure.seed}: {failure.error}")
        return results

    def map(
        self, function: Callable[..., Value], jobs: Iterable[tuple[object, ...]]
    ) -> list[Value]:
        """`function(*job)` for each job, in order."""
        calls = [partial(function, *job) for job in jobs]
        return Pool(self.n_jobs).gather(calls, self.folder.name, self.progress)


def curves(results: Results, agent: str, name: str = "regret") -> Floats:
    """`[seed, checkpoint]`: one agent's cumulative `regret`, or its `recommendation_regret`."""
    return np.array([getattr(run.record, name) for run in results.runs if run.agent == agent])


def finals(results: Results, agent: str, name: str = "regret") -> Floats:
    """`[seed]`: one agent's column of `results.final`."""
    return results.final.loc[results.final["agent"] == agent, name].to_numpy()
