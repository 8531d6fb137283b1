"""`counterplay list`."""

import click

from counterplay import registry
from counterplay.cli.printing import table
from counterplay.registry import extras
from counterplay.registry.rows import import_users


@click.command("list")
@click.argument("modules", metavar="[MODULE]...", nargs=-1)
def list_names(modules: tuple[str, ...] = ()) -> None:
    """List the environments, the agents and the studies, with those that modules register."""
    for module in modules:
        import_users("module", module, module)
    table(
        [("Environment", "API", "")] + [(r.id, r.api, r.summary) for r in registry.environments()]
    )
    click.echo()
    agents = [
        (
            row.name,
            row.kind,
            "Oracle. " * row.oracle + "Full feedback. " * row.full_feedback + row.summary,
        )
        for row in registry.agents()
    ]
    table([("Agent", "Problem", ""), *agents])
    click.echo()
    studies = [
        (row.name, row.title + f" ({extras.named(row.extras)})" * bool(row.extras))
        for row in registry.studies()
    ]
    table([("Study", ""), *studies])
