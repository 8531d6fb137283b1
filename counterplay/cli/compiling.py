"""`counterplay compile`."""

import time

import click

from counterplay.cli.arguments import jobs_option
from counterplay.cli.printing import say


@click.command("compile")
@click.argument("env_ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--agent", "agents", multiple=True, help="Only this agent, with any options. Repeatable."
)
@jobs_option
def compile_ahead(env_ids: tuple[str, ...], agents: tuple[str, ...], n_jobs: int) -> None:
    """Fill the cache of kernels, as in a cluster's image. By default for every ID and agent."""
    from counterplay.kernels.cache import CACHE_FOLDER
    from counterplay.testing.warming import warm_cache

    started = time.perf_counter()
    outcomes = warm_cache(env_ids, agents, n_jobs, progress=True)
    for case, reason in outcomes.items():
        if reason:
            say("Skipped", f"{case}: {reason}")
    done, seconds = sum(not reason for reason in outcomes.values()), time.perf_counter() - started
    click.echo(f"Compiled {done} of {len(outcomes)} cases in {seconds:.0f} s, into {CACHE_FOLDER}")
