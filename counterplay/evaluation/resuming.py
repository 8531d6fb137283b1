"""Which stored runs of users' code still count.

A key covers the source, but not a file or a setting that the code reads. So one stored run of each
agent and each environment is replayed. If it differs, a new revision leaves the old runs aside. An
environment is also known by a short random play, as the agents of its stored runs may be absent.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from counterplay import registry
from counterplay.evaluation.comparisons import Comparison, Entry, specs_by_name
from counterplay.evaluation.games import Lineup
from counterplay.evaluation.store import SETTING, Run, Store, name_of, revisions
from counterplay.evaluation.workers import Failed, RunCall, make_runs
from counterplay.parallel.notices import collecting
from counterplay.parallel.pool import Pool
from counterplay.play import Record
from counterplay.play.naming import AgentSpec
from counterplay.storage.definitions import digest


class _Replay(NamedTuple):
    """A stored run to make again, with the names that it vouches for."""

    comparison: Comparison
    run: Run
    names: list[str]
    call: RunCall


def settle_revisions(
    comparisons: Sequence[Comparison], store: Store, pool: Pool, compiled: bool
) -> None:
    """Give each comparison the revisions whose stored runs may be reused."""
    coded = [c for c in comparisons if any(each.modules for each in c.identities.values())]
    stored: dict[str, list[Run]] = defaultdict(list)
    for run in store.load() if coded else ():
        stored[run.setting.key].append(run)
    replays: list[_Replay] = []
    for comparison in coded:
        runs = stored[comparison.setting.key]
        _add_probe(comparison)
        _adopt_latest(comparison, runs)
        replays += _replays(comparison, runs, compiled)
    with collecting():  # the runs that are made give their own notices
        made = dict(make_runs([replay.call for replay in replays], pool))
    for number, (comparison, run, names, _) in enumerate(replays):
        if isinstance(again := made[number], Failed):
            found = f"now fails ({comparison.without_secrets(again.error)})"
        elif not _is_repeated(run.record, again.record):
            found = "now comes out otherwise"
        else:
            continue
        _start_afresh(
            comparison, names, f"the stored run of {run.agent!r} on seed {run.seed} {found}"
        )


def _add_probe(comparison: Comparison) -> None:
    """An environment that fails the probe, or does not repeat it, is left to the replay."""
    identity = comparison.identities[SETTING]
    with suppress(Exception), collecting():
        if identity.modules:
            first, second = (digest(comparison.experiment.probe()) for _ in range(2))
            revision = identity.revision._replace(
                code=identity.revision.code + first * (first == second)
            )
            comparison.identities[SETTING] = identity._replace(revision=revision)


def _adopt_latest(comparison: Comparison, runs: list[Run]) -> None:
    used = defaultdict[str, list[str]](list)
    for run in runs:
        for (_, name), revision in revisions(run).items():
            used[name].append(revision)
    for name, identity in comparison.identities.items():
        comparison.revisions[name] = identity.revision.latest(used[name])


def _replays(comparison: Comparison, runs: list[Run], compiled: bool) -> Iterator[_Replay]:
    """A name takes the run with the least of others' code in it, and of those the oldest."""
    identities, present = comparison.identities, comparison.revisions
    chosen, unchecked = dict[str, tuple[int, int]](), set[str]()
    entries: dict[str, Entry | None] = {}
    for number, run in enumerate(runs):
        own = {name: revision for (_, name), revision in revisions(run).items()}
        if all(present.get(name, revision) == revision for name, revision in own.items()):
            if run.agent not in entries:
                entries[run.agent] = _entry_of(run, comparison)
            coded = [name for name in own if name in identities and identities[name].modules]
            names = [name for name in coded if identities[name].needs_replay]
            if entries[run.agent] is None:
                unchecked.update(names)
                continue
            for name in names:
                if name != SETTING or len(names) == len(coded):  # trusted agents may not repeat
                    rank = len(coded), number
                    chosen[name] = min(chosen.get(name, rank), rank)
    if names := sorted(unchecked - {SETTING, *chosen}):
        cause = "no stored match can be replayed without the agents of an earlier call"
        _start_afresh(comparison, names, cause)
    for number in sorted({number for _, number in chosen.values()}):
        run, names = runs[number], [name for name, rank in chosen.items() if rank[1] == number]
        entry = entries[run.agent]
        assert entry
        yield _Replay(
            comparison, run, names, comparison.calls(entry, [run.seed], compiled, False)[0]
        )


def _entry_of(run: Run, comparison: Comparison) -> Entry | None:
    """What made a run. Of agents that are not in the comparison, only ours are built again."""
    if run.agent in comparison.entries or not run.seats:
        return comparison.entries.get(run.agent)
    given = {
        name: spec
        for entry in comparison.entries.values()
        for name, spec in specs_by_name(entry).items()
    }
    seats, ours = {}, {row.name for row in registry.AGENTS}
    for seat, each in run.seats.items():
        if spec := given.get(name_of(seat, each.agent)):
            seats[seat] = spec
        elif each.definition and each.definition.partition("(")[0] in ours:
            seats[seat] = AgentSpec.of(each.definition, each.agent)
    return Lineup(seats) if len(seats) == len(run.seats) else None


def _is_repeated(stored: Record, again: Record) -> bool:
    """Up to the rounding by which two processors may differ."""
    first, second = (
        np.hstack([each.steps, each.regret, each.recommendation_regret, *each.metrics.values()])
        for each in (stored, again)
    )
    if stored.compiled == again.compiled and stored.trace != again.trace:
        return False
    is_alike = list(stored.metrics) == list(again.metrics) and len(first) == len(second)
    return is_alike and np.allclose(first, second, rtol=1e-9, atol=1e-12, equal_nan=True)


def _start_afresh(comparison: Comparison, names: list[str], cause: str) -> None:
    for name in names:
        comparison.revisions[name] = comparison.identities[name].revision.fresh()
    whose = comparison.setting.env_id if SETTING in names else ", ".join(map(repr, names[:3]))
    warnings.warn(
        f"{cause}, so all runs of {whose} are made again. The old files are kept. For code that "
        "cannot repeat itself, give it a label and pass trust_labels=True (--trust-labels)",
        RuntimeWarning,
        stacklevel=5,
    )
