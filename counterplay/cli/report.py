"""`counterplay report`."""

from pathlib import Path

import click

from counterplay.cli.printing import summarise


@click.command()
@click.argument("folder", metavar="DIR")
def report(folder: str) -> None:
    """Write the report of the runs, or of the studies, in a folder again."""
    from counterplay import studies
    from counterplay.evaluation.report import write_report

    if not studies.write_report(folder):
        for results in write_report(folder):
            summarise(results)
            click.echo()
    click.echo(f"Report: {Path(folder) / 'report.html'}")
