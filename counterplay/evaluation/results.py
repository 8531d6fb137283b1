"""The runs of one evaluation, as tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from counterplay.evaluation.statistics import estimate
from counterplay.evaluation.store import Run

_SUMMARY = ["agent", "role", "runs", "mean", "low", "high", "best"]
_PAIRED = ["difference", "difference_low", "difference_high"]


@dataclass(frozen=True)
class Failure:
    """A run that raised: `error` is one line, `traceback` the whole story."""

    agent: str
    revision: str
    seed: int
    error: str
    traceback: str


class Results:
    """Agents compared on one setting.

    Attributes:
        runs: The finished runs.
        failures: The runs that raised, which are in no table.
        resumed: How many runs came from the store.
    """

    def __init__(self, runs: Iterable[Run], failures: Iterable[Failure] = (), resumed: int = 0):
        self.runs, self.failures, self.resumed = list(runs), list(failures), resumed

    @cached_property
    def final(self) -> pd.DataFrame:
        """A row a run: agent, seed, cumulative regret, and the family's metrics."""
        rows = [
            {
                "agent": run.agent,
                "seed": run.seed,
                "regret": run.record.regret[-1],
                "recommendation_regret": run.record.recommendation_regret[-1],
                **run.record.metrics,
                "role": run.role,
                "pretrained": run.role == "pretrained",
            }
            for run in self.runs
        ]
        return pd.DataFrame(rows, columns=None if rows else ["agent", "seed", "regret", "role"])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row a checkpoint: agent, seed, step, cumulative regret, and that of `recommend()`."""
        records = [run.record for run in self.runs]
        lengths = [len(record.steps) for record in records]
        table = self.final[["agent", "seed"]].loc[self.final.index.repeat(lengths)]
        for name in ("steps", "regret", "recommendation_regret"):
            parts = [getattr(record, name) for record in records]
            table[name.removesuffix("s")] = np.concatenate(parts) if parts else []
        return table.reset_index(drop=True)

    def summary(self) -> pd.DataFrame:
        """A row an agent: mean regret with its 95% interval, and the same for the difference.

        The difference is from the best learner, paired on the seeds that both ran. Learners come
        first, best to worst. Oracles and pretrained agents follow, and are never the best.
        """
        groups = dict(list(self.final.set_index("seed").groupby("agent", sort=False)))
        roles = {agent: runs["role"].iloc[0] for agent, runs in groups.items()}
        order = sorted(groups, key=lambda a: (roles[a] != "learner", groups[a]["regret"].mean()))
        best = order[0] if order and roles[order[0]] == "learner" else None
        rows = []
        for agent in order:
            regret = groups[agent]["regret"]
            paired = [] if best is None else (regret - groups[best]["regret"]).dropna()
            rows.append(
                (
                    agent,
                    roles[agent],
                    len(regret),
                    *estimate(regret),
                    agent == best,
                    *estimate(paired),
                )
            )
        return pd.DataFrame(rows, columns=_SUMMARY + _PAIRED)

    def __repr__(self) -> str:
        return f"Results({len(self.runs)} runs, {len(self.failures)} failures)"
