"""Paper IV at scale."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

# fmt: off
ENVIRONMENTS: tuple[EnvRow, ...] = ()

AGENTS: tuple[AgentRow, ...] = ()

STUDIES: tuple[StudyRow, ...] = ()
# fmt: on
