"""Put the scores in a folder of `counterplay sweep` at the end of `sweeps.md`."""

import sys
from pathlib import Path

import counterplay
from counterplay.evaluation.tables import interval, number

PAGE, HEADER = (
    Path(__file__).with_name("sweeps.md"),
    "| Setting | Agent | Score | 95% interval |\n",
)

rows = [HEADER, "|---|---|---|---|\n"]
for results in counterplay.sweep(out=sys.argv[1], n_jobs=-1, progress=True):
    name = results.runs[0].setting.env_id.rpartition("/")[2]
    setting = ", ".join(
        filter(
            None,
            [f"`{name}`", results.setting.describe(), f"{results.final['seed'].nunique()} seeds"],
        )
    )
    setting += f": {results.measure()[0].name}"
    roles = {each.agent: each.role for run in results.runs for each in run.seats.values() or [run]}
    for row in results.summary().itertuples():
        label = row[1]  # the agent, or that of the first seat
        agent = f"`{label}`" + ("" if roles[label] == "learner" else f" ({roles[label]})")
        rows.append(
            f"| {setting} | {agent} | {number(row.mean)} | {interval(row.low, row.high)} |\n"
        )
        setting = ""
PAGE.write_text(PAGE.read_text("utf-8").partition(HEADER)[0] + "".join(rows), "utf-8")
