"""`counterplay sweep`."""

import os
from typing import Any

import click

from counterplay.cli.arguments import (
    find_users_modules,
    jobs_option,
    labelled_agent,
    literal,
    metric_option,
    out_option,
    scheduler_option,
    timeout_option,
    trust_option,
)
from counterplay.cli.printing import conclude


@click.command()
@click.argument("file", required=False)
@click.option(
    "--agent", "agents", multiple=True, metavar="[LABEL=]AGENT", help="An agent to add. Repeatable."
)
@click.option("--only", multiple=True, metavar="ID", help="Only this environment. Repeatable.")
@click.option("--seeds", help="A count or a list, in place of the file's.")
@metric_option
@jobs_option
@timeout_option
@scheduler_option
@trust_option
@out_option
def sweep(file: str | None, agents: tuple[str, ...], seeds: str | None, **options: Any) -> None:
    """Run the sweep in a TOML file, or else the standard benchmark. Run it again to resume."""
    from counterplay.evaluation import sweeps

    if file:
        find_users_modules(os.path.dirname(file))
    options |= {"seeds": seeds and literal(seeds), "progress": True}
    conclude(
        sweeps.sweep(file or sweeps.STANDARD, list(map(labelled_agent, agents)), **options),
        options["out"],
    )
