"""A new process's first `evaluate`, on an empty cache of kernels and on a filled one."""

import os
import subprocess
import sys
import tempfile

from benchmarks.measuring import ROOT, Row

SCRIPT = """
import time
from counterplay import evaluate
started = time.process_time()
evaluate("counterplay/Bandit-v0", ["ucb"])
print(time.process_time() - started)
"""


def first_call(ahead):
    with tempfile.TemporaryDirectory() as cache:
        options = {"cwd": ROOT, "env": os.environ | {"NUMBA_CACHE_DIR": cache}, "check": True}
        if ahead:
            subprocess.run(
                [sys.executable, "-m", "counterplay", *ahead], capture_output=True, **options
            )
        return float(
            subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, **options).stdout
        )


def measure():
    ahead = ["compile", "Bandit-v0", "--agent", "ucb"]
    for when, command in ("on a cold cache", ()), ("after `counterplay compile`", ahead):
        seconds = min(first_call(command) for _ in range(5))
        yield Row(f"Seconds for the first `evaluate` of `ucb` {when}", seconds)
