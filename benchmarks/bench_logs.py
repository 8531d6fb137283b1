"""Reading and ranking logs of comparisons, finding changes in them, and the arena."""

import tempfile
import tracemalloc
from pathlib import Path

import evalica
import numpy as np
import pandas as pd

import counterplay
from benchmarks.measuring import Row, cpu_seconds, duration
from counterplay.core import bradley_terry, read_preferences
from tests.reference import votes


def with_evalica(file):
    log = pd.read_csv(file)
    sides = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    return evalica.bradley_terry(log["left"], log["right"], log["winner"].map(sides)).scores


def long_log():
    rng = np.random.default_rng(0)
    log = votes.uniform_log(bradley_terry(rng.standard_normal(100)), 10**6, rng, ties=0.2)
    names = np.array([f"model-{arm}" for arm in range(100)])
    log = log.assign(left=names[log["left"]], right=names[log["right"]]).drop(columns="time")
    with tempfile.TemporaryDirectory() as folder:
        log.to_csv(file := Path(folder, "log.csv"), index=False)
        jobs = read_preferences, pd.read_csv, counterplay.rank, with_evalica
        times = cpu_seconds(*(lambda job=job: job(file) for job in jobs))
        tracemalloc.start()
        read_preferences(file)
        peak, size = tracemalloc.get_traced_memory()[1], file.stat().st_size
        tracemalloc.stop()
    names = "read a million rows, × `pandas.read_csv`", "rank them, × pandas with `evalica`"
    for name, ours, theirs in zip(names, times[::2], times[1::2], strict=True):
        detail = f"{duration(ours)} against {duration(theirs)}"
        yield Row(f"Time to {name}", ours / theirs, detail=detail)
    detail = f"{peak / 1e6:.0f} MB against {size / 1e6:.0f} MB"
    yield Row("Peak memory of reading them, × the file", peak / size, detail=detail)


def coverage():
    rng, shares = np.random.default_rng(0), []
    for arms, rows, ties in (2, 100, 0), (5, 300, 0), (10, 2000, 0.6), (50, 5000, 0.2):
        hits = []
        for _ in range(5000 // arms):
            truth = 0.7 * rng.standard_normal(arms)
            found = counterplay.rank(votes.uniform_log(bradley_terry(truth), rows, rng, ties)).table
            truth = (truth - truth.mean())[found["name"].astype(int)]
            hits.append((found["low"] <= truth) & (truth <= found["high"]))
        shares.append(np.mean(hits))
    detail = f"from {min(shares):.3f} to {max(shares):.3f}, with 2 to 50 arms"
    distance = abs(np.array(shares) - 0.95).max()
    return Row("Coverage of the 95% intervals, off by", distance, detail=detail)


def changes():
    rng, level = np.random.default_rng(0), np.full((2, 2), 0.5)
    close = bradley_terry([0, 0, -0.1, -0.3, -1])
    kinds = (votes.uniform_log, level), (votes.uniform_log, close), (votes.adaptive_log, close)
    alarms = max(
        np.mean([len(counterplay.winner_changes(make(m, 5000, rng))) > 0 for _ in range(300)])
        for make, m in kinds
    )
    yield Row("Stationary logs with an alarm, the worst of three kinds", alarms)

    def is_found(log):
        return counterplay.winner_changes(log)[["before", "after"]].values.tolist() == [["0", "1"]]

    found = min(
        np.mean([is_found(votes.reversal_log(*size, rng)) for _ in range(200)])
        for size in ((2, 0), (10, 500), (10, 20_000), (50, 20_000))
    )
    yield Row("Reversals found, the worst of four kinds of log", found)


def batches():
    matrix = bradley_terry(np.linspace(0, -2, 10))
    for self_duels in False, True:
        single, batched = (
            np.mean(
                [votes.arena_regret(matrix, 20_000, n, s, self_duels=self_duels) for s in range(20)]
            )
            for n in (1, 50)
        )
        name = f"An arena's regret in batches of 50, × single duels, `self_duels={self_duels}`"
        yield Row(name, batched / single, detail=f"{batched:.0f} against {single:.0f}")


def measure():
    yield from long_log()
    yield coverage()
    yield from changes()
    yield from batches()
