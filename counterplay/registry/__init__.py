"""Every environment, agent and study. Entry points are strings, imported on first use."""

import gymnasium
import pettingzoo

from counterplay.registry import bandits, clicks, cooperative, design, dueling, minimax
from counterplay.registry.rows import ANY, APIS, NAMESPACE, AgentRow, EnvRow, StudyRow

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
    "agents_for",
    "register",
]

FAMILIES = (cooperative, design, dueling, bandits, minimax, clicks)

ENVIRONMENTS: tuple[EnvRow, ...] = tuple(row for f in FAMILIES for row in f.ENVIRONMENTS)
AGENTS: tuple[AgentRow, ...] = (
    AgentRow("random", ANY, "baselines:RandomAgent", "Uniformly random actions"),
    AgentRow(
        "optimal",
        "control",
        "baselines:OptimalAgent",
        "The optimal policy of the true MDP",
        oracle=True,
    ),
    *(row for f in FAMILIES for row in f.AGENTS),
)
STUDIES: tuple[StudyRow, ...] = tuple(row for f in FAMILIES for row in f.STUDIES)


def agents_for(kind: str) -> dict[str, AgentRow]:
    """The agents that fit a kind of problem, by name."""
    return {row.name: row for fit in (ANY, kind) for row in AGENTS if row.kind == fit}


def register() -> None:
    """Register every environment with Gymnasium or PettingZoo."""
    for row in ENVIRONMENTS:
        is_full = row.entry_point.startswith("counterplay.")
        entry_point = row.entry_point if is_full else f"counterplay.envs.{row.entry_point}"
        if row.api == "gymnasium":
            # The environments check order and actions themselves, for less than the wrappers cost.
            gymnasium.register(
                row.id,
                entry_point,
                order_enforce=False,
                disable_env_checker=True,
                vector_entry_point=f"counterplay.envs.vector:{row.name}" if row.vector else None,
            )
        else:
            pettingzoo.register(row.api, row.id, entry_point)
