"""What the commands print."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from counterplay.evaluation.results import Results


def say(kind: str, message: object) -> None:
    """One line on standard error."""
    click.echo(f"{kind}: {printable(' '.join(str(message).split()))}", err=True)


def printable(text: str) -> str:
    """The text, with any control characters spelt out."""
    return text if text.isprintable() else repr(text)[1:-1]


def table(rows: Sequence[Sequence[str]]) -> None:
    """Rows in aligned columns."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def conclude(everything: Sequence["Results"], out: str) -> None:
    """The summaries and the count of runs. A failed run fails the command."""
    for results in everything:
        if results.runs:
            summarise(results)
            click.echo()
    if runs := sum(len(results.runs) for results in everything):
        click.echo(
            f"{runs} runs, {sum(results.resumed for results in everything)} of them resumed."
        )
        click.echo(f"Report: {Path(out) / 'report.html'}")
    if failures := sum(len(results.failures) for results in everything):
        raise click.ClickException(f"{failures} run(s) failed")


def summarise(results: "Results") -> None:
    """One setting's summary."""
    from counterplay.evaluation.report import describe, interval, number

    click.echo(printable(f"{results.runs[0].setting.env_id}  {describe(results)}".rstrip()))
    score = "Regret" if results.runs[0].record.has_regret else "Negative return"
    rows: list[Sequence[str]] = [
        ("Agent", "Runs", score, "95% interval", "From the best", "95% interval")
    ]
    for row in results.summary().itertuples():
        name = row.agent if row.role == "learner" else f"{row.agent} ({row.role})"
        own = number(row.mean), interval(row.low, row.high)
        paired = number(row.difference), interval(row.difference_low, row.difference_high)
        rows.append((name, str(row.runs), *own, *(("best", "") if row.best else paired)))
    table(rows)
