"""Timing, memory, and the rows of the table."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import gymnasium as gym

import counterplay
from counterplay.play import play

ROOT = Path(__file__).parents[1]


@dataclass
class Row:
    name: str
    measured: float
    detail: str = ""

    def __str__(self):
        measured = f"{self.measured:,.0f}" if self.measured >= 100 else f"{self.measured:.3g}"
        return f"| {self.name} | {measured} | {self.detail} |"


def duration(seconds):
    unit, scale = next(
        (u, s) for u, s in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)] if seconds >= s
    )
    return f"{seconds / (scale or 1e-9):.3g} {unit}"


def speedup(name, ours, theirs):
    return Row(name, theirs / ours, detail=f"{duration(ours)} against {duration(theirs)}")


def cpu_seconds(*jobs, repeats=5, warm_up=True):
    """The least CPU time of each job, after one warm-up. The jobs take turns."""
    times = [[] for _ in jobs]
    for _ in range(repeats + warm_up):
        for job, own in zip(jobs, times, strict=True):
            started = time.process_time()
            job()
            own.append(time.process_time() - started)
    return [min(own[warm_up:]) for own in times]


def compiled_round(agent, env_id, horizon, repeats=3, **arguments):
    """Seconds a round of whole runs, with the reset, the agent's set-up and the curves."""

    def run():
        env = gym.make(env_id, horizon=horizon, **arguments)
        observation, _ = env.reset(seed=0)
        assert play(env, counterplay.make_agent(agent, env, 0), observation).compiled

    return cpu_seconds(run, repeats=repeats)[0] / horizon


def peer_round(name, *arguments):
    """Seconds a round of a peer library, which has an interpreter of its own."""
    command = [
        ROOT / ".venv-peers/bin/python",
        ROOT / "benchmarks/peers.py",
        name,
        *map(str, arguments),
    ]
    return float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])


def peak_megabytes(code):
    """The peak resident memory of a new process that runs `code`, on Linux."""
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{peak}"], capture_output=True, check=True
    )
    return int(done.stdout.split()[-1]) / 1024
