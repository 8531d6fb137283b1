"""`counterplay inspect`."""

from typing import Any

import click

from counterplay.cli.arguments import reading_options
from counterplay.cli.printing import table
from counterplay.evaluation.tables import printable


@click.command()
@click.argument("file")
@reading_options
@click.option("--unseen", help="Pairs never compared: bradley-terry (default), tie, or error.")
def inspect(file: str, unranked: str, unseen: str | None, **options: Any) -> None:
    """Describe a file of preferences: arms, coverage, winners and transitivity."""
    from counterplay.analysis.dueling import inspection, ranking, report
    from counterplay.core.readers import read_preferences

    preferences = read_preferences(file, unranked, unseen or "bradley-terry", **options)
    table(inspection.findings(preferences, unseen or "bradley-terry"))
    click.echo("Those are the winners of the sample, whether by chance or not.")
    click.echo(printable(report.verdict(ranking.rank(file, unranked=unranked, **options))) + "\n")
    table(inspection.standings(preferences))
