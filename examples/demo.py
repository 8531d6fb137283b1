"""A short tour of all the families, which leaves one report: `make demo`."""

import sys
from pathlib import Path

import counterplay

out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/demo")
for results in counterplay.sweep(
    Path(__file__).with_name("tour.toml"), out=out, n_jobs=-1, progress=True
):
    print(f"\n{results.runs[0].setting.env_id}")
    print(
        results.summary()[["agent", "role", "mean", "low", "high"]].round(2).to_string(index=False)
    )
print(f"\nReport: {out / 'report.html'}")
