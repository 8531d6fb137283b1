"""Conformance checks, for this package's environments and agents and for your own.

Each check raises `AssertionError` with the promise that was broken.
"""

from counterplay.testing.agents import AGENT_CHECKS, AgentCase, agent_cases, check_agent, check_seat
from counterplay.testing.environments import ENV_CHECKS, check_environment, env_cases
from counterplay.testing.episodes import EnvCase

__all__ = [
    "AGENT_CHECKS",
    "ENV_CHECKS",
    "AgentCase",
    "EnvCase",
    "agent_cases",
    "check_agent",
    "check_environment",
    "check_seat",
    "env_cases",
]
