"""`counterplay audit`."""

from pathlib import Path
from typing import Any

import click

from counterplay.cli.arguments import assignment, jobs_option, literal, settings_option
from counterplay.cli.printing import table


@click.command()
@click.argument("mechanism")
@settings_option
@click.option(
    "--vendors", default="best-response", help="How they adapt: best-response, or gradient."
)
@click.option(
    "--start", "starts", multiple=True, help="First rates: one, a list, or 'desired'. Repeatable."
)
@click.option("--epochs", type=int, help="The most epochs from each start.")
@click.option("--tolerance", default=0.01, help="The gain, as a share of the rounds, to overlook.")
@click.option("--seed", default=0)
@jobs_option
@click.option("--out", metavar="DIR", help="A folder for the report.")
def audit(
    mechanism: str, settings: tuple[str, ...], starts: tuple[str, ...], **options: Any
) -> None:
    """Let vendors game a click-bandit mechanism, such as ucb-s or package.module:Class."""
    from counterplay.analysis.clicks import auditing, report

    options |= {"starts": map(literal, starts)} if starts else {}
    result = auditing.audit(mechanism, dict(map(assignment, settings)), progress=True, **options)
    table(report.table(result))
    click.echo(f"\n{report.verdict(result)}")
    if options["out"] is not None:
        click.echo(f"Report: {Path(options['out']) / 'report.html'}")
