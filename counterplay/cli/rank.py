"""`counterplay rank`."""

from pathlib import Path
from typing import Any

import click

from counterplay.cli.arguments import reading_options
from counterplay.cli.printing import table
from counterplay.evaluation.tables import printable


@click.command()
@click.argument("source", metavar="FILE")
@reading_options
@click.option("--level", default=0.95, show_default=True, help="That of the intervals and tests.")
@click.option("--changes", is_flag=True, help="Also list the significant changes of the winner.")
@click.option("--out", metavar="DIR", help="A folder for the report and the table.")
def rank(changes: bool, unranked: str, out: str | None, **arguments: Any) -> None:
    """Rank the arms in a file of comparisons, with intervals."""
    from counterplay.analysis.dueling import ranking, report
    from counterplay.analysis.dueling.changes import winner_changes

    if out is not None:
        report.RANKING.prepare(out)
    found = winner_changes(**arguments) if changes else None
    result = ranking.rank(**arguments, unranked=unranked, out=out)
    table(report.table(result))
    click.echo(f"\n{printable(report.verdict(result))}")
    if found is not None:
        click.echo(f"Significant changes of the winner: {len(found) or 'none'}")
        if len(found):
            table([["Time", "Before", "After"], *found.astype(str).to_numpy().tolist()])
    if out is not None:
        click.echo(f"Report: {Path(out) / 'report.html'}")
