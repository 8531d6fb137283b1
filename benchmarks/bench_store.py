"""Resuming and reporting on many stored runs, each with a full-length curve."""

import dataclasses
import resource
import tempfile

import numpy as np

import counterplay
from benchmarks.measuring import Row, duration, peak_megabytes
from counterplay.evaluation.store import Store

CALL = "DuelingBandit-v0", ["dts", "rucb"]


def resume(runs):
    """CPU seconds and peak MB of a new process that finds all its runs stored."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder)
        for run in counterplay.evaluate(*CALL, 1, out=folder, report=False).runs:
            for seed in range(1, runs // 2):  # as many different curves, without playing them
                noise = np.random.default_rng(seed).random(len(run.record.steps))
                curves = {
                    "regret": run.record.regret + noise,
                    "recommendation_regret": noise / len(run.agent),
                }
                store.save(
                    dataclasses.replace(
                        run, seed=seed, record=dataclasses.replace(run.record, **curves)
                    )
                )
        call = f"counterplay.evaluate(*{CALL}, {runs // 2}, out={folder!r})"
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        peak = peak_megabytes(f"import counterplay\nassert {call}.resumed == {runs}")
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def measure():
    (short, _), (long, peak) = resume(1000), resume(10_000)
    detail = f"{duration(long)} against {duration(short)}"
    yield Row("Time to resume and report 10,000 runs, × 1,000", long / short, detail=detail)
    yield Row("Peak MB for those 10,000 runs", peak)
