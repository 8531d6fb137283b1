"""Whole calls of `evaluate` against the same algorithms in one jitted JAX scan."""

import os
import subprocess

import counterplay
from benchmarks.measuring import ROOT, cpu_seconds, speedup

ARMS, SEEDS, HORIZON = 10, 64, 100_000


def jax_round(agent, repeats):
    """On one core, since XLA's idle threads would count as CPU time."""
    script = ROOT / ".venv-jax/bin/python", ROOT / "benchmarks/jax_bandits.py"
    done = subprocess.run(
        [*script, agent, *map(str, (ARMS, SEEDS, HORIZON, repeats))],
        capture_output=True,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
    )
    return map(float, done.stdout.split())


def measure():
    for agent, repeats in ("ucb", 6), ("exp3", 3), ("thompson", 1):

        def regrets(agent=agent):
            setting = {"arms": ARMS, "horizon": HORIZON}
            return counterplay.evaluate("Bandit-v0", agent, SEEDS, setting).final["regret"]

        turns = [
            (*cpu_seconds(regrets, repeats=2), *jax_round(agent, 1 + (repeats > 1)))
            for _ in range(repeats)
        ]
        ours, theirs, regret = map(min, zip(*turns, strict=True))
        assert abs(regrets().mean() - regret) < 5 * regrets().sem(), "not the same algorithm"
        yield speedup(f"`{agent}` through `evaluate`, × JAX's", ours / SEEDS / HORIZON, theirs)
