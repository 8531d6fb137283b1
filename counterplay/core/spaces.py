"""The values of a Gymnasium space as kernels take them. A space is known by its attributes.

| Space | In a kernel |
|---|---|
| `Discrete` | An integer |
| `MultiDiscrete` | A tuple of integers |
| `Box` | A tuple of one array, because a lean kernel cannot return a bare one |
"""

from typing import Any, TypeAlias

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.kernels.limits import LARGEST, Index, Indices, Limit, Point

KernelValue: TypeAlias = int | tuple[int, ...] | tuple[Floats]


def limit_of(space: Any) -> Limit:
    """The values of a flat space that counts from 0."""
    kind = type(space).__name__
    if len(space.shape or ()) <= 1 and not np.any(getattr(space, "start", 0)):
        if kind == "Discrete":
            return Index(int(space.n))
        if kind == "MultiDiscrete":
            return Indices(tuple(space.nvec.tolist()))
        if kind == "Box" and space.shape:
            return Point(space.shape[0])
    raise ValueError(f"kernels take a flat Box, Discrete or MultiDiscrete from 0, got {space}")


def for_kernels(name: str, value: Any, limit: Limit) -> KernelValue:
    """Validate a value, and give it the form that kernels take."""
    if isinstance(limit, Index):
        return checks.index(name, value, limit.size)
    if isinstance(limit, Point):
        return (checks.array(name, value, (limit.size,), -LARGEST, LARGEST),)
    assert isinstance(limit, Indices)
    checks.array(name, value, (len(limit.sizes),))
    entries = zip(value, limit.sizes, strict=True)
    return tuple(checks.index(f"each entry of {name}", entry, size) for entry, size in entries)


def from_kernels(value: KernelValue) -> np.ndarray | int:
    """The reverse: a number as it is, and a tuple as a fresh array."""
    if not isinstance(value, tuple):
        return value
    return value[0].copy() if isinstance(value[0], np.ndarray) else np.array(value)


def check_simulator_spaces(env: Any) -> None:
    """Refuse an environment whose observations or actions are not one array or index."""
    for name in ("observation_space", "action_space"):
        space = getattr(env, name)
        kinds = {kind.__name__ for kind in type(space).__mro__}
        from_zero = "Discrete" in kinds and space.start == 0
        if not (from_zero or kinds & {"Box", "MultiDiscrete", "MultiBinary"}):
            raise ValueError(
                f"{name} must be a Box, MultiDiscrete, MultiBinary or Discrete from 0, "
                f"got {checks.shown(space)}"
            )


def time_limit(env: Any) -> int | None:
    """The least of an environment's time limits and, if its class builds on ours, its `horizon`."""
    is_ours = any(k.__module__.startswith("counterplay.") for k in type(env.unwrapped).__mro__)
    limits = [getattr(env.unwrapped, "horizon", None)] * is_ours
    while env is not env.unwrapped and hasattr(env, "env"):
        limits.append(vars(env).get("_max_episode_steps"))
        env = env.env
    return min((int(x) for x in limits if isinstance(x, int | np.integer) and x), default=None)
