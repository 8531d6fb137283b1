"""`counterplay run`."""

from typing import Any

import click

from counterplay.cli.arguments import (
    assignment,
    jobs_option,
    labelled_agent,
    literal,
    out_option,
    scheduler_option,
    settings_option,
)
from counterplay.cli.printing import conclude


@click.command()
@click.argument("env_id", metavar="ID")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    required=True,
    metavar="[LABEL=]AGENT",
    help="A name such as 'dts(window=2000)', 'package.module:factory' or "
    "'sb3:PPO(train_steps=50000)'. Your own code resumes only under a label. Repeatable.",
)
@click.option("--seeds", default="10", show_default=True, help="A count, or a list such as 3,5,8.")
@settings_option
@jobs_option
@click.option("--episodes", default=1, help="Episodes to average in each run, after one planning.")
@scheduler_option
@click.option("--compiled/--stepped", default=True, help="Which loop to use. Results are the same.")
@out_option
def run(
    env_id: str, agents: tuple[str, ...], seeds: str, settings: tuple[str, ...], **options: Any
) -> None:
    """Evaluate agents on an environment: an ID, or MODULE:ID. Run it again to resume."""
    from counterplay.evaluation.runner import evaluate

    arguments = dict(map(assignment, settings))
    results = evaluate(
        env_id, map(labelled_agent, agents), literal(seeds), arguments, progress=True, **options
    )
    conclude([results], options["out"])
