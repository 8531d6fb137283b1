"""The rows of the registry."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

NAMESPACE = "counterplay"
APIS = ("gymnasium", "aec", "parallel")
ANY = "any"


@dataclass(frozen=True)
class EnvRow:
    """One environment in one API.

    Attributes:
        entry_point: `module:Class`, below `counterplay.envs` or in full.
        small: Arguments for a quick instance, used by the conformance checks.
        deterministic: Whether all seeds give the same episode.
        vector: Whether `make_vec` has a native version: see `envs.vector`.
    """

    name: str
    api: str
    entry_point: str
    summary: str
    small: Mapping[str, Any] = field(default_factory=dict)
    deterministic: bool = False
    vector: bool = False

    @property
    def id(self) -> str:
        """The ID to pass to `gymnasium.make` or `pettingzoo.make`."""
        return f"{NAMESPACE}/{self.name}"


@dataclass(frozen=True)
class AgentRow:
    """One agent for one kind of problem.

    Attributes:
        kind: The `Problem.kind` that it solves, or `ANY`. A row for the very kind comes first.
        entry_point: `module:Class`, below `counterplay.agents`. It is called with the problem, the
            seed and any keyword options.
        oracle: Whether it is also passed the true instance, after the seed.
        small: Arguments, in brackets, that make it quick enough for the conformance checks.
    """

    name: str
    kind: str
    entry_point: str
    summary: str
    oracle: bool = False
    small: str = ""

    def load(self) -> Any:
        """Import the agent's class."""
        return pkgutil.resolve_name(f"counterplay.agents.{self.entry_point}")


@dataclass(frozen=True)
class StudyRow:
    """One experiment of the papers.

    Attributes:
        module: Below `counterplay.studies`. Its docstring is the method, and `run(lab)` the study.
    """

    name: str
    module: str
    title: str
