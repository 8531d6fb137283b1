"""What a study works with, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from counterplay.core.checks import Floats
from counterplay.evaluation.parallel import parallel_map
from counterplay.evaluation.results import Results
from counterplay.evaluation.runner import evaluate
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
    figures: Mapping[str, Any]
    table: list[list[str]] | None = None


@dataclass(frozen=True)
class Lab:
    """Runs a study's work in parallel, and keeps its evaluations in `folder` to resume from."""

    folder: Path
    quick: bool
    n_jobs: int
    progress: bool | None

    def pick(self, full: Value, quick: Value) -> Value:
        """A setting: one for the full study, and one for `--quick`."""
        return quick if self.quick else full

    def evaluate(
        self, env_id: str, agents: Any, seeds: Any, episodes: int = 1, **arguments: Any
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

    def map(self, function: Callable[..., Value], jobs: Iterable[tuple[Any, ...]]) -> list[Value]:
        """`function(*job)` for each job, in order."""
        return parallel_map(function, jobs, self.n_jobs, self.folder.name, self.progress)


def curves(results: Results, agent: str, name: str = "regret") -> Floats:
    """`[seed, checkpoint]`: one agent's cumulative `regret`, or its `recommendation_regret`."""
    return np.array([getattr(run.record, name) for run in results.runs if run.agent == agent])


def finals(results: Results, agent: str, name: str = "regret") -> Floats:
    """`[seed]`: one agent's column of `results.final`."""
    return results.final.loc[results.final["agent"] == agent, name].to_numpy()
