"""A new process's first `evaluate`, on an empty cache of kernels, against release 0.1.0's."""

import os
import subprocess
import sys
import tempfile

from benchmarks.measuring import ROOT, Row, duration

RELEASE = "707f5b8"
SCRIPT = """
import time
from counterplay import evaluate
started = time.process_time()
evaluate("counterplay/Bandit-v0", ["ucb"])
print(time.process_time() - started)
"""


def first_call(source, ahead=()):
    with tempfile.TemporaryDirectory() as cache:
        options = {"cwd": source, "env": os.environ | {"NUMBA_CACHE_DIR": cache}, "check": True}
        if ahead:
            subprocess.run(
                [sys.executable, "-m", "counterplay", *ahead], capture_output=True, **options
            )
        return float(
            subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, **options).stdout
        )


def measure():
    with tempfile.TemporaryDirectory() as release:
        files = subprocess.check_output(["git", "archive", RELEASE, "counterplay"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", release], input=files, check=True)
        ahead = ["compile", "Bandit-v0", "--agent", "ucb"]
        times = [(first_call(release), first_call(ROOT), first_call(ROOT, ahead)) for _ in range(5)]
    before, *ours = map(min, zip(*times, strict=True))
    for when, own in zip(["on a cold cache", "after `counterplay compile`"], ours, strict=True):
        name = f"The first `evaluate` of `ucb` {when}, × 0.1.0's on a cold one"
        yield Row(
            name, own / before, at_most=0.5, detail=f"{duration(own)} against {duration(before)}"
        )
