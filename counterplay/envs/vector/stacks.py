"""Many worlds of one class as one, whose every field has a first axis for the copy.

A world is a `NamedTuple` with a `step` kernel: see `core.online`. A field that all copies share
has a first axis of length one.
"""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

import counterplay.core.online  # noqa: F401
from counterplay.core import jit
from counterplay.core.checks import Floats, Integers
from counterplay.core.streams import Words


def stacked(world: Any, copies: int, shared: Collection[str], noise: Words, own: Words) -> Any:
    """Room for copies of a world. Its field that is the stream `own` becomes `noise[copy]`."""

    def field(name: str, value: Any) -> Any:
        count = 1 if name in shared else copies
        if hasattr(value, "_fields"):
            return stacked(value, count, shared, noise, own)
        return noise if value is own else np.repeat(np.asarray(value)[None], count, axis=0)

    return type(world)(*map(field, world._fields, world))


def with_copy(stack: Any, copy: int, world: Any, shared: Collection[str]) -> Any:
    """Write a world into a stack. A field that is too short grows, and a short one is padded."""
    fields = []
    for name, field, value in zip(stack._fields, stack, world, strict=True):
        if name in shared:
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


def stepper(stack: Any) -> Callable[..., int]:
    """`_step`, compiled for stacks like this one."""
    return jit.specialised(_step, jit.layout(stack))


def _step(stack: Any, t: Integers, last: int, choices: int, actions: Integers, out: Floats) -> int:
    """Step each copy that has not reached `last`, and count those that have afterwards.

    `out[:, copy]` gets the regret and the feedback. With an action out of range nothing is stepped,
    and the count is −1.
    """
    ended = 0
    for action in actions.flat:
        ended += not 0 <= action < choices
    if ended:
        return -1
    for copy in range(len(t)):
        if t[copy] < last:
            feedback, out[0, copy] = _copy_of(stack, copy).step(t[copy], _action(actions, copy))
            out[1, copy], out[2, copy] = _two(feedback)
            t[copy] += 1
        ended += t[copy] == last
    return ended


def _copy_of(stack: Any, copy: int) -> Any:
    """Inside a kernel: one world, as views of the stack."""


def _action(actions: Integers, copy: int) -> Any:
    """Inside a kernel: one action, or one pair."""


def _two(feedback: Any) -> Any:
    """Inside a kernel: feedback as two numbers."""


@overload(_copy_of, jit_options=jit.LEAN)
def _typed_copy_of(stack, copy):  # type: ignore[no-untyped-def]
    classes = {}

    def source(path: str, kind: Any) -> str:
        if not isinstance(kind, types.BaseNamedTuple):
            return f"{path}[copy if len({path}) > 1 else 0]"
        classes[name := kind.instance_class.__name__] = kind.instance_class
        return f"{name}({', '.join(source(f'{path}[{n}]', k) for n, k in enumerate(kind))})"

    # Numba has no loop that builds a tuple, so the expression is written out.
    return eval(f"lambda stack, copy: {source('stack', stack)}", classes)


@overload(_action, jit_options=jit.LEAN)
def _typed_action(actions, copy):  # type: ignore[no-untyped-def]
    if actions.ndim == 1:
        return lambda actions, copy: actions[copy]
    return lambda actions, copy: (actions[copy, 0], actions[copy, 1])


@overload(_two, jit_options=jit.LEAN)
def _typed_two(feedback):  # type: ignore[no-untyped-def]
    if isinstance(feedback, types.BaseTuple):
        return lambda feedback: feedback
    return lambda feedback: (feedback, 0.0)
