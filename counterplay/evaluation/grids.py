"""Every combination of some values, for an environment's arguments or an agent's options."""

import ast
import itertools
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from counterplay.core import checks
from counterplay.play.naming import AgentSpec

MAX_POINTS = 10_000


def points(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    """A dict for each combination, in which the last name varies fastest."""
    if not isinstance(grid, Mapping):
        raise ValueError(f"grid must be a dict of lists, got {checks.shown(grid)}")
    axes = []
    for name, values in grid.items():
        is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        axes.append(list(itertools.islice(values, MAX_POINTS + 1)) if is_list else [])
        if not axes[-1]:
            raise ValueError(f"grid.{name} must be a list of values, got {checks.shown(values)}")
    checks.integer("the size of the grid", math.prod(map(len, axes)), 1, MAX_POINTS)
    return [dict(zip(grid, point, strict=True)) for point in itertools.product(*axes)]


def with_options(agent: str, options: Mapping[str, Any]) -> str:
    """The string of an agent with further options."""
    spec = AgentSpec.of(agent)
    if twice := sorted(spec.options.keys() & options.keys()):
        raise ValueError(f"{twice[0]} is in the grid, and in agent {spec.label!r} too")
    added = spelt(options)
    if spec.options:
        return f"{agent.rstrip().removesuffix(')').rstrip(', ')}, {added})" if added else agent
    return f"{agent.strip().removesuffix('()')}({added})" if added else agent


def spelt(options: Mapping[str, Any]) -> str:
    """Options as they stand between an agent's brackets."""
    return ", ".join(f"{name}={_literal(name, value)}" for name, value in options.items())


def _literal(name: str, value: object) -> str:
    text = repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
    with suppress(SyntaxError, ValueError):
        ast.literal_eval(text)
        return text
    raise ValueError(f"grid.{name} must hold numbers, text or lists, got {checks.shown(value)}")
