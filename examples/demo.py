"""Evaluate agents on Maze-Maker and on duels, and leave one report: `make demo`."""

import sys
from pathlib import Path

import counterplay

out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/demo")
TOUR = [
    (
        "MazeMaker-v0",
        ["interactive-lp", "max-margin", "random", "joint-optimal"],
        6,
        {"horizon": 15},
    ),
    ("DuelingBandit-v0", ["dts", "rucb", "random"], 20, {"horizon": 200_000}),
]

for env_id, agents, seeds, arguments in TOUR:
    results = counterplay.evaluate(env_id, agents, seeds, arguments, out, n_jobs=-1, progress=True)
    print(results.summary()[["agent", "role", "mean", "low", "high"]].round(2), end="\n\n")
print(f"Report: {out / 'report.html'}")
