"""The runs of one evaluation, as tables."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from counterplay import registry
from counterplay.core import checks
from counterplay.evaluation.metrics import DIRECTIONS, Metric, MetricLike
from counterplay.evaluation.settings import Setting
from counterplay.evaluation.statistics import estimate
from counterplay.evaluation.store import Failure, Run
from counterplay.evaluation.tables import interval, latex_estimate, latex_table, latex_text, number

_SUMMARY = ["agent", "role", "runs", "mean", "low", "high", "best"]
_PAIRED = ["difference", "difference_low", "difference_high", "significant", "metric"]
_REGRETS = ["agent", "runs", "pseudoregret", "expected_regret", "q90", "q99", "worst"]


class Outcomes:
    """The runs of one setting, whether it is an environment or a game.

    Attributes:
        runs: The finished runs.
        failures: The runs that raised, which are in no table.
        resumed: How many runs came from the store.
        metric: What tables show unless they are told otherwise. None for the setting's headline.
    """

    def __init__(
        self,
        runs: Iterable[Run],
        failures: Iterable[Failure] = (),
        resumed: int = 0,
        metric: str | None = None,
    ) -> None:
        self.runs, self.failures = list(runs), list(failures)
        self.resumed, self.metric = resumed, metric

    @cached_property
    def final(self) -> pd.DataFrame:
        """A row a run."""
        raise NotImplementedError

    @property
    def setting(self) -> Setting:
        """The environment or the game, with its arguments."""
        return next(each.setting for each in [*self.runs, *self.failures] if each.setting)  # type: ignore[attr-defined]

    @property
    def metrics(self) -> list[str]:
        """The names that a `metric` can be: the columns of `final` that hold figures."""
        return [name for name in self.final.select_dtypes("number") if name != "seed"]

    def measure(
        self, metric: MetricLike | None = None, better: str | None = None
    ) -> tuple[Metric, pd.Series]:
        """The metric with its direction, and its value in each row of `final`."""
        record = self.runs[-1].record if self.runs else None
        if callable(metric):
            name = getattr(metric, "__name__", "metric").strip("<>")
            found, values = Metric.parse(name), metric(self.final)
            values = pd.Series(values, self.final.index, np.float64)
        else:
            chosen = self._headline() if metric is None else metric
            found = Metric.parse(chosen, record.directions if record else None)
            name = checks.choice("metric", found.name, self.metrics) if self.runs else "seed"
            values = self.final[name].astype(np.float64)
        if better is not None:
            found = found._replace(better=checks.choice("better", better, DIRECTIONS))
        return found, values

    def summary(self, metric: MetricLike | None = None, better: str | None = None) -> pd.DataFrame:
        """A row for each agent or line-up."""
        raise NotImplementedError

    def rows(self, metric: MetricLike | None = None) -> list[list[str]]:
        """The summary as text, below a header."""
        raise NotImplementedError

    def to_latex(self, metric: MetricLike | None = None, better: str | None = None) -> str:
        """The summary as a `tabular`."""
        raise NotImplementedError

    def _headline(self) -> str:
        if self.metric is not None or not self.runs:
            return self.metric or "regret"
        record = self.runs[-1].record
        if record.headline:
            return record.headline
        declared = registry.declared_headline(self.setting.env_id)  # format 1 stores none
        return declared or (
            "return" if "return" in record.metrics and not record.has_regret else "regret"
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.runs)} runs, {len(self.failures)} failures)"


class Results(Outcomes):
    """Agents compared in one environment.

    Attributes:
        runs: The finished runs.
        failures: The runs that raised, which are in no table.
        resumed: How many runs came from the store.
    """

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
        always = ["agent", "seed", "regret", "role", "pretrained", "compiled"]
        return pd.DataFrame(rows, columns=None if rows else always)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row a checkpoint: agent, seed, step, cumulative regret, and that of `recommend()`."""
        records = [run.record for run in self.runs]
        lengths = [len(record.steps) for record in records]
        table = self.final[["agent", "seed"]].loc[self.final.index.repeat(lengths)]
        for name in ("steps", "regret", "recommendation_regret"):
            parts = [getattr(record, name) for record in records]
            table[name.removesuffix("s")] = np.concatenate(parts) if parts else []
        if records and not records[0].has_regret:
            table["return"] = -table["regret"]
        return table.reset_index(drop=True)

    def summary(self, metric: MetricLike | None = None, better: str | None = None) -> pd.DataFrame:
        """A row an agent: a metric's mean with its 95% interval, and the same for the difference.

        The difference is from the leading learner, paired on the seeds that both ran. It is
        `significant` if its interval leaves out 0, and the leader's lead is if every other
        learner's difference is. Learners come first, best to worst. Oracles and pretrained agents
        follow, and are never the `best`. Nor is a lone learner that a pretrained agent beats.

        Args:
            metric: A column of `final`, or a function from `final` to one. By default the
                environment's headline.
            better: `"lower"` or `"higher"`, for a metric whose direction is not declared.
        """
        found, values = self.measure(metric, better)
        table = self.final[["agent", "seed", "role"]].assign(value=values).set_index("seed")
        groups = dict(list(table.groupby("agent", sort=False)))
        roles = {agent: runs["role"].iloc[0] for agent, runs in groups.items()}
        scores = {agent: runs["value"].dropna() for agent, runs in groups.items()}
        losses = {a: found.sign * own.mean() if len(own) else np.inf for a, own in scores.items()}
        order = sorted(groups, key=lambda agent: (roles[agent] != "learner", losses[agent]))
        learners = [agent for agent in order if roles[agent] == "learner" and len(scores[agent])]
        leader = learners[0] if learners and found.better else None
        trained = [losses[agent] for agent in order if roles[agent] == "pretrained"]
        is_outdone = len(learners) == 1 and min(trained, default=np.inf) < losses[learners[0]]
        best = None if is_outdone else leader
        paired = {
            agent: estimate([] if leader is None else (scores[agent] - scores[leader]).dropna())
            for agent in order
        }
        clear = {agent: bool(each.low > 0 or each.high < 0) for agent, each in paired.items()}
        if leader is not None:
            clear[leader] = len(learners) > 1 and all(clear[agent] for agent in learners[1:])
        rows = [
            (
                a,
                roles[a],
                len(scores[a]),
                *estimate(scores[a]),
                a == best,
                *paired[a],
                clear[a],
                found.name,
            )
            for a in order
        ]
        return pd.DataFrame(rows, columns=_SUMMARY + _PAIRED)

    def rows(self, metric: MetricLike | None = None) -> list[list[str]]:
        """The summary as text, below a header."""
        title = self.measure(metric)[0].title
        rows = [["Agent", "Runs", title, "95% interval", "From the leader", "95% interval", ""]]
        summary = self.summary(metric)
        has_rivals = (summary["role"] == "learner").sum() > 1
        for row in summary.itertuples():
            name = row.agent if row.role == "learner" else f"{row.agent} ({row.role})"
            paired = [number(row.difference), interval(row.difference_low, row.difference_high)]
            remark = "" if row.significant or np.isnan(row.difference) else "not significant"
            if row.Index == 0 and row.role == "learner" and row.difference == 0:
                paired, remark = ["", ""], _standing(row.best and has_rivals, row.significant)
            own = number(row.mean), interval(row.low, row.high)
            rows.append([name, str(row.runs), *own, *paired, remark])
        return rows

    def to_latex(self, metric: MetricLike | None = None, better: str | None = None) -> str:
        """The summary as a `tabular` for booktabs, with names escaped and 95% intervals.

        The best learner is bold, and so is each whose difference from it is not significant.
        """
        summary, title = self.summary(metric, better), self.measure(metric)[0].title
        rows = [["Agent", "Runs", latex_text(title), "Paired difference"]]
        has_rivals = (summary["role"] == "learner").sum() > 1
        for row in summary.itertuples():
            name = latex_text(row.agent if row.role == "learner" else f"{row.agent} ({row.role})")
            is_level = row.role == "learner" and not (row.significant or np.isnan(row.difference))
            if summary["best"].any() and has_rivals and (row.best or is_level):
                name = rf"\textbf{{{name}}}"
            paired = latex_estimate(row.difference, row.difference_high) if row.Index else "--"
            rows.append([name, str(row.runs), latex_estimate(row.mean, row.high), paired])
        return latex_table(rows, 1)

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


def _standing(is_best: bool, significant: bool) -> str:
    if not is_best:
        return ""
    return "best learner" if significant else "leads, but not significantly"
