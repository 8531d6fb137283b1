"""States: `NamedTuple`s of arrays and constants, whose methods are kernels.

Python calls such a method as it would any other. Once its name is exposed, kernels can call it too.
So a loop that is written once is compiled for each class of state, and states can hold states.
"""

import functools
from typing import Protocol, TypeVar

from numba import types
from numba.extending import overload_method

# Without reference counts a call that passes a tuple of arrays costs nothing once inlined.
LEAN = {"_nrt": False, "forceinline": True}

Action = TypeVar("Action")
Taken = TypeVar("Taken", contravariant=True)
Seen = TypeVar("Seen", contravariant=True)
Shown = TypeVar("Shown", covariant=True)


class Algorithm(Protocol[Action, Seen]):
    """The state of a compiled agent. Rounds `t` count from 0."""

    def act(self, t: int) -> Action:
        """Choose an action."""

    def observe(self, t: int, action: Action, feedback: Seen, /) -> None:
        """Learn what followed it."""


class World(Protocol[Taken, Shown]):
    """The state of a compiled environment, in one episode. Rounds `t` count from 0."""

    def step(self, t: int, action: Taken, /) -> tuple[Shown, float]:
        """Play a legal action, and return the feedback and the round's regret."""


@functools.cache
def expose(name: str) -> None:
    """Let kernels call the methods of this name, on any state that has one."""

    @overload_method(types.BaseNamedTuple, name, jit_options=LEAN)
    def resolve(self, *arguments):  # type: ignore[no-untyped-def]
        method = getattr(self.instance_class, name, None)
        return method and (lambda self, *arguments: method(self, *arguments))


def layout(*states: object) -> tuple[type, ...]:
    """The classes of states and of the states within them."""
    found: list[type] = []
    for state in states:
        if isinstance(state, tuple):
            found += [type(state)] * hasattr(state, "_fields")
            found += layout(*state)
    return tuple(found)


# Our decorators expose each method's name. These serve states written with numba's own.
for _name in ("act", "observe", "step"):
    expose(_name)
