"""What the commands print."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from counterplay.evaluation.tables import printable, text_table

if TYPE_CHECKING:
    from counterplay.evaluation.results import Outcomes


def say(kind: str, message: object) -> None:
    """One line on standard error."""
    click.echo(f"{kind}: {printable(' '.join(str(message).split()))}", err=True)


def table(rows: Sequence[Sequence[str]]) -> None:
    """Rows in aligned columns."""
    click.echo(text_table(rows))


def conclude(everything: Sequence["Outcomes"], out: str) -> None:
    """The summaries and the count of runs. A failed run fails the command."""
    for results in everything:
        if results.runs:
            summarise(results)
    if runs := sum(len(results.runs) for results in everything):
        click.echo(
            f"{runs} runs, {sum(results.resumed for results in everything)} of them resumed."
        )
        click.echo(f"Report: {Path(out) / 'report.html'}")
    if failures := sum(len(results.failures) for results in everything):
        raise click.ClickException(f"{failures} run(s) failed")


def summarise(results: "Outcomes") -> None:
    """One setting's summary, and its failures."""
    click.echo(printable(f"{results.setting.env_id}  {results.setting.describe()}".rstrip()))
    if results.runs:
        table(results.rows())
        click.echo(printable(results.measure()[0].note))
    if results.failures:
        click.echo(f"{len(results.failures)} run(s) failed, and are left out.")
    click.echo()
