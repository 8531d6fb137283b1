"""Every environment, agent and study by name: ours, and other packages'.

Entry points may be strings, which are imported on first use. `ENVIRONMENTS`, `AGENTS` and `STUDIES`
are our own rows, and the functions of those names add the users'.
"""

import pkgutil

from counterplay.parallel import calls
from counterplay.registry import added, plugins
from counterplay.registry.doors import register_agent, register_environment, register_study
from counterplay.registry.ours import AGENTS, ENVIRONMENTS, FAMILIES, STUDIES
from counterplay.registry.rows import ANY, APIS, NAMESPACE, AgentRow, EnvRow, StudyRow, import_users

__all__ = [
    "AGENTS",
    "ANY",
    "APIS",
    "ENVIRONMENTS",
    "FAMILIES",
    "NAMESPACE",
    "STUDIES",
    "AgentRow",
    "EnvRow",
    "StudyRow",
    "agents",
    "agents_for",
    "environments",
    "register",
    "register_agent",
    "register_environment",
    "register_study",
    "studies",
    "without_module",
]


def agents() -> list[AgentRow]:
    """Every agent."""
    plugins.finish_loading()
    return [*AGENTS, *added.rows(AgentRow)]


def environments() -> list[EnvRow]:
    """Every environment."""
    plugins.finish_loading()
    return [*ENVIRONMENTS, *added.rows(EnvRow)]


def studies() -> list[StudyRow]:
    """Every study."""
    plugins.finish_loading()
    return [*STUDIES, *added.rows(StudyRow)]


def agents_for(kind: str) -> dict[str, AgentRow]:
    """The agents that fit a kind of problem, by name."""
    rows = agents()
    return {row.name: row for fit in (ANY, kind) for row in rows if row.kind == fit}


def full_id(name: str) -> str:
    """The ID with its namespace, if it is one of ours without."""
    return next((row.id for row in ENVIRONMENTS if row.name == name), name)


def declared_headline(env_id: str) -> str | None:
    """The `headline` of the class behind a Gymnasium ID of ours."""
    rows = [row for row in ENVIRONMENTS if (row.id, row.api) == (env_id, "gymnasium")]
    return getattr(pkgutil.resolve_name(rows[0].path), "headline", None) if rows else None


def without_module(what: str, name: str) -> str:
    """The name in `module:name`, once the module, which is to register it, has been imported."""
    module, _, bare = name.rpartition(":")
    if module:
        import_users(what, name, module)
    return bare


def register() -> None:
    """Register our environments with Gymnasium or PettingZoo, and load the installed plug-ins."""
    for row in ENVIRONMENTS:
        row.publish()
    calls.SNAPSHOTS.append(added.snapshot)
    plugins.load()
