"""An agent that another plays by its kernels alone."""

from collections.abc import Mapping
from typing import TypeVar

from counterplay import registry
from counterplay.agents.base import AgentFactory, KernelAgent
from counterplay.core import checks
from counterplay.core.problems import Problem

Inner = TypeVar("Inner", bound=KernelAgent)


def inner_agent(
    names: tuple[str, str],
    agent: str | AgentFactory,
    options: Mapping[str, object] | None,
    base: type[Inner],
    problem: Problem,
    seed: int | None,
) -> Inner:
    """Build it from a name or a factory. `names` are the arguments that gave it and its options."""
    name = names[0]
    whose = name if name == "agent" else f"{name} agent"
    if not callable(agent):
        rows = registry.agents_for(problem.kind)
        rows = {key: row for key, row in rows.items() if not (row.oracle or row.full_feedback)}
        agent = rows[checks.choice(whose, agent, rows)].load()
    if not isinstance(options, Mapping | None):
        raise ValueError(f"{names[1]} must be a dict, got {checks.shown(options)}")
    checks.options(f"{whose}'s", options or {}, agent)
    built = agent(problem, seed, **(options or {}))
    if not isinstance(built, base):
        raise ValueError(f"{name} must build a {base.__name__}, got {checks.shown(built)}")
    if built.full_feedback:
        raise ValueError(f"{name} must see what every action would have paid, which it cannot here")
    if reason := built.why_stepped():
        raise ValueError(f"{name} is played by its kernels alone, which cannot be: {reason}")
    return built
