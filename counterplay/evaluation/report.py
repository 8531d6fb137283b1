"""`report.html` and `summary.csv`, written from all the runs in a folder."""

import base64
import math
import os
import shlex
from collections.abc import Sequence
from typing import Any

import jinja2
import pandas as pd

from counterplay.core.atomic import write_atomically
from counterplay.evaluation import figures, plotting
from counterplay.evaluation.results import Failure, Results
from counterplay.evaluation.store import Run, Store


def load_results(folder: str | os.PathLike[str], latest: Sequence[Results] = ()) -> list[Results]:
    """The runs in a folder, one `Results` a setting.

    Where a label has stood for several agents, only the runs of its last revision count: the one
    in `latest`, or else the one that ran last.
    """
    current = [run for results in latest for run in results.runs]
    runs = Store(folder).load(known=current)
    revisions = {(run.setting.key, run.agent): run.revision for run in runs + current}
    failures: dict[str, list[Failure]] = {}
    for failure in (failure for results in latest for failure in results.failures):
        revisions[failure.key, failure.agent] = failure.revision
        failures.setdefault(failure.key, []).append(failure)
    groups: dict[str, list[Run]] = {run.setting.key: [] for run in current}
    for run in runs:
        if run.revision == revisions[run.setting.key, run.agent]:
            groups.setdefault(run.setting.key, []).append(run)
    if not groups:
        raise ValueError(f"{os.fspath(folder)!r} holds no finished runs")
    return [
        Results(sorted(group, key=lambda run: (run.agent, run.seed)), failures.get(key, ()))
        for key, group in groups.items()
    ]


def write_report(folder: str | os.PathLike[str], latest: Sequence[Results] = ()) -> list[Results]:
    """Write `report.html` and `summary.csv`, and return what they show."""
    everything, store = load_results(folder, latest), Store(folder)
    sections = [_section(results) for results in everything]
    table = pd.concat(
        section["summary"].assign(
            environment=section["setting"].env_id,
            settings=section["label"],
            key=section["setting"].key,
        )
        for section in sections
    )
    write_atomically(store.folder / "summary.csv", table.map(_as_text).to_csv(index=False).encode())
    write_atomically(store.folder / "report.html", render("report.html", sections=sections))
    return everything


def render(template: str, package: str = __package__, **values: Any) -> bytes:
    """Fill in a page of a package, which may extend `page.html`. Every value is escaped."""
    folders = [jinja2.PackageLoader(name, ".") for name in (package, __package__)]
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(folders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(number=number, interval=interval, image=_data_url)
    return pages.get_template(template).render(**values).encode()


def number(value: float) -> str:
    """A figure for a table: four significant digits, or all the digits before the point."""
    if math.isnan(value):
        return "–"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 9) + 0:.4g}"


def interval(low: float, high: float) -> str:
    """An interval for a table."""
    return "–" if math.isnan(low) else f"{number(low)} to {number(high)}"


def describe(results: Results) -> str:
    """The arguments of a setting, in one short line."""
    setting = results.runs[0].setting
    values = setting.notes | setting.literals
    values |= {"episodes": str(setting.episodes)} if setting.episodes > 1 else {}
    return ", ".join(f"{k}={v if len(v) <= 80 else v[:79] + '…'}" for k, v in values.items())


def _section(results: Results) -> dict[str, Any]:
    summary = results.summary()
    return {
        "setting": results.runs[0].setting,
        "label": describe(results),
        "summary": summary,
        "has_regret": results.runs[0].record.has_regret,
        "regrets": results.regrets(),
        "steps": max(int(run.record.steps[-1]) for run in results.runs),
        "failures": results.failures,
        "curves": plotting.png(figures.curves(results, summary)),
        "comparison": plotting.png(figures.comparison(results, summary)),
        "command": _command(results),
        "objects": sorted({run.agent for run in results.runs if run.definition is None}),
        "compiled": sorted({run.agent for run in results.runs if run.record.compiled}),
    }


def _command(results: Results) -> str:
    """The command that repeats the runs, as far as they can be named on a command line."""
    setting = results.runs[0].setting
    parts = [["counterplay", "run", setting.env_id]]
    parts += [["--set", f"{name}={value}"] for name, value in setting.literals.items()]
    for label, text in {run.agent: run.definition for run in results.runs}.items():
        if text is not None:
            parts.append(["--agent", text if label == text else f"{label}={text}"])
    parts += [["--episodes", str(setting.episodes)]] * (setting.episodes > 1)
    seeds = sorted({run.seed for run in results.runs})
    listed = ",".join(map(str, seeds)) + "," * (len(seeds) == 1)
    parts.append(["--seeds", str(len(seeds)) if seeds[-1] == len(seeds) - 1 else listed])
    return " \\\n    ".join(map(shlex.join, [*parts, ["--out", "runs/repeat"]]))


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from reading a user's text as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
