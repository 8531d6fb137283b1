"""Conformance checks, for this package's environments and agents and for your own.

Each check raises `AssertionError` with the promise that was broken. `check_agent`, `check_seat`
and `check_environment` return a `CheckReport` of the checks that were made and skipped.
"""

from counterplay.testing.agents import AGENT_CHECKS, AgentCase, agent_cases, check_agent, check_seat
from counterplay.testing.environments import ENV_CHECKS, check_environment, env_cases
from counterplay.testing.episodes import EnvCase
from counterplay.testing.reports import CheckReport, Skipped, UncheckedWarning

__all__ = [
    "AGENT_CHECKS",
    "ENV_CHECKS",
    "AgentCase",
    "CheckReport",
    "EnvCase",
    "Skipped",
    "UncheckedWarning",
    "agent_cases",
    "check_agent",
    "check_environment",
    "check_seat",
    "env_cases",
]
