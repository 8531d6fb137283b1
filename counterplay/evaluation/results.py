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
_REGRETS = ["agent", "runs", "pseudoregret", "expected_regret", "q90", "q99", "worst"]


@dataclass(frozen=True)
class Failure:
    """A run that raised: `error` is one line, `traceback` the whole story."""

    key: str  # that of its setting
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
        """A row a run: agent, seed, cumulative regret, the family's metrics, and which loop ran."""
        rows = [
            {
                "agent": run.agent,
                "seed": run.seed,
                "regret": run.record.regret[-1],
                "recommendation_regret": run.record.recommendation_regret[-1],
                **run.record.metrics,
                "role": run.role,
                "pretrained": run.role == "pretrained",
                "compiled": run.record.compiled,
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

    def regrets(self) -> pd.DataFrame:
        """A row an agent: the three kinds of regret against the best arm in hindsight.

        Pseudoregret is that against the arm with the best mean total, max E. Expected regret is
        the mean of each run's own regret, E max, and so never less. Its 90th and 99th percentiles
        are NaN with fewer than 10 and 100 runs. Runs that keep no arm's total are left out.
        """
        totals = self.final.filter(regex=r"^total_\d+$")
        if totals.empty or "earned" not in self.final:
            return pd.DataFrame(columns=_REGRETS)
        shortfalls = totals.sub(self.final["earned"], axis=0).dropna(how="all")
        rows = []
        for agent, own in shortfalls.groupby(self.final["agent"], sort=False):
            regret, runs = own.max(axis=1), len(own)
            tail = [regret.quantile(1 - 1 / n) if runs >= n else np.nan for n in (10, 100)]
            rows.append((agent, runs, own.mean().max(), regret.mean(), *tail, regret.max()))
        return pd.DataFrame(rows, columns=_REGRETS).sort_values(
            "expected_regret", ignore_index=True
        )

    def __repr__(self) -> str:
        return f"Results({len(self.runs)} runs, {len(self.failures)} failures)"
