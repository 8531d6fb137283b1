"""Many worlds of one class as one, whose every field has a first axis for the copy.

A world is a `NamedTuple` with a `step` kernel. A field that all copies share
has a first axis of length one.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream
from counterplay.kernels.limits import LARGEST
from counterplay.kernels.methods import World
from counterplay.kernels.stacks import action_of, as_pair, copy_of


def stacked(
    world: NamedTuple, copies: int, shared: Collection[str], noise: KernelStream, own: KernelStream
) -> NamedTuple:
    """Room for copies of a world. Its field that is the stream `own` becomes `noise[copy]`."""

    def field(name: str, value: Any) -> tuple[object, ...] | np.ndarray:
        count = 1 if name in shared else copies
        if hasattr(value, "_fields"):
            return stacked(value, count, shared, noise, own)
        return noise if value is own else np.repeat(np.asarray(value)[None], count, axis=0)

    return world._make(map(field, world._fields, world))


def bytes_of(world: NamedTuple, shared: Collection[str] = ()) -> int:
    """What one more copy of a world adds to a stack."""
    return sum(
        bytes_of(value, shared) if hasattr(value, "_fields") else np.asarray(value).nbytes
        for name, value in zip(world._fields, world, strict=True)
        if name not in shared
    )


def unshared(stack: NamedTuple, copies: int, names: Collection[str], own: bool = False) -> Any:
    """A stack in which each copy has its own of the fields `names`, or with `own` of all."""

    def field(name: str, value: Any) -> tuple[object, ...] | np.ndarray:
        if hasattr(value, "_fields"):
            return unshared(value, copies, names, own or name in names)
        repeats = (own or name in names) and len(value) < copies
        return np.repeat(value, copies, axis=0) if repeats else value

    return stack._make(map(field, stack._fields, stack))


def with_copy(
    stack: NamedTuple, copy: int, world: NamedTuple, shared: Collection[str]
) -> NamedTuple:
    """Write a world into a stack. A field that is too short grows, and a short one is padded."""
    fields = []
    for name, field, value in zip(stack._fields, stack, world, strict=True):
        if name in shared or np.isscalar(field):
            pass
        elif hasattr(value, "_fields"):
            field = with_copy(field, copy, value, shared)
        elif field.shape[1:] == np.shape(value):
            field[copy] = value
        else:
            field = _padded(field, 1, len(value))
            field[copy] = _padded(value, 0, field.shape[1])
        fields.append(field)
    return type(stack)(*fields)


def _padded(values: np.ndarray, axis: int, length: int) -> np.ndarray:
    if values.shape[axis] >= length:
        return values
    return values.take(np.arange(length), axis, mode="clip")


@lean_kernel
def step_copies(
    stack: World, t: Integers, last: int, choices: int, actions: Integers, out: Floats
) -> int:
    """Step each copy that has not reached `last`, and count those that have afterwards.

    `out[:, copy]` gets the regret and the feedback. With an action out of range nothing is stepped,
    and the count is −1. Without `choices`, actions are points.
    """
    ended = 0
    for action in actions.flat:
        ended += not (0 <= action < choices if choices else abs(action) <= LARGEST)
    if ended:
        return -1
    for copy in range(len(t)):
        if t[copy] < last:
            feedback, out[0, copy] = copy_of(stack, copy).step(t[copy], action_of(actions, copy))
            out[1, copy], out[2, copy] = as_pair(feedback)
            t[copy] += 1
        ended += t[copy] == last
    return ended
