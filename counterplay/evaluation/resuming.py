"""Which stored runs of users' code still count.

A key covers the source, but not a file or a setting that the code reads. So one stored run of each
agent and each environment is replayed. If it differs, a new revision leaves the old runs aside.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from counterplay.evaluation.comparisons import Comparison
from counterplay.evaluation.store import SETTING, Failure, Run, Store, revisions
from counterplay.evaluation.workers import make_runs
from counterplay.parallel.notices import collecting
from counterplay.parallel.pool import Pool
from counterplay.play import Record


def settle_revisions(
    comparisons: Sequence[Comparison], store: Store, pool: Pool, compiled: bool
) -> None:
    """Give each comparison the revisions whose stored runs may be reused."""
    coded = [c for c in comparisons if any(each.modules for each in c.identities.values())]
    stored: dict[str, list[Run]] = defaultdict(list)
    for run in store.load() if coded else ():
        stored[run.setting.key].append(run)
    replays = []
    for comparison in coded:
        runs = stored[comparison.setting.key]
        _adopt_latest(comparison, runs)
        replays += [(comparison, *each) for each in _replays(comparison, runs)]
    calls = [
        comparison.calls(comparison.entries[run.agent], [run.seed], compiled, False)[0]
        for comparison, run, _ in replays
    ]
    with collecting():  # the runs that are made give their own notices
        made = dict(make_runs(calls, pool))
    for number, (comparison, run, names) in enumerate(replays):
        again = comparison.outcome(calls[number], made[number])
        if isinstance(again, Failure) or not _is_repeated(run.record, again.record):
            for name in names:
                comparison.revisions[name] = comparison.identities[name].revision.fresh()
            _warn(run, again, names)


def _adopt_latest(comparison: Comparison, runs: list[Run]) -> None:
    used = defaultdict[str, list[str]](list)
    for run in runs:
        for (_, name), revision in revisions(run).items():
            used[name].append(revision)
    for name, identity in comparison.identities.items():
        comparison.revisions[name] = identity.revision.latest(used[name])


def _replays(comparison: Comparison, runs: list[Run]) -> Iterator[tuple[Run, list[str]]]:
    """Each run to replay, with the names that it vouches for.

    A name takes the run with the least of others' code in it, and of those the oldest.
    """
    identities, chosen = comparison.identities, dict[str, tuple[int, int]]()
    for number, run in enumerate(runs):
        own = {name: revision for (_, name), revision in revisions(run).items()}
        if run.agent in comparison.entries and own.items() <= comparison.revisions.items():
            coded = [name for name in own if identities[name].modules]
            if all(identities[name].needs_replay for name in coded):
                for name in coded:
                    rank = len(coded), number
                    chosen[name] = min(chosen.get(name, rank), rank)
    for number in sorted({number for _, number in chosen.values()}):
        yield runs[number], [name for name, rank in chosen.items() if rank[1] == number]


def _is_repeated(stored: Record, again: Record) -> bool:
    """Up to the rounding by which two processors may differ."""
    first, second = (
        np.hstack([each.steps, each.regret, each.recommendation_regret, *each.metrics.values()])
        for each in (stored, again)
    )
    is_alike = list(stored.metrics) == list(again.metrics) and len(first) == len(second)
    return is_alike and np.allclose(first, second, rtol=1e-9, atol=1e-12, equal_nan=True)


def _warn(run: Run, again: Run | Failure, names: list[str]) -> None:
    whose = run.setting.env_id if SETTING in names else ", ".join(map(repr, names[:3]))
    found = (
        f"now fails ({again.error})" if isinstance(again, Failure) else "now comes out otherwise"
    )
    warnings.warn(
        f"the stored run of {run.agent!r} on seed {run.seed} {found}, so all runs of {whose} are "
        "made again. The old files are kept. For code that cannot repeat itself, give it a label "
        "and pass trust_labels=True (--trust-labels)",
        RuntimeWarning,
        stacklevel=5,
    )
