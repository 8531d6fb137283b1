"""States: `NamedTuple`s of arrays and constants, whose methods are kernels.

Python calls such a method as it would any other. Once its name is exposed, kernels can call it too.
So a loop that is written once is compiled for each class of state, and states can hold states.
"""

import functools
from typing import Any, Protocol, TypeVar

from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin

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
    """Let kernels call the methods of this name, on any state that has one.

    Numba's `overload_method` would compile one more function for every method and state.
    """

    @infer_getattr
    class Method(AttributeTemplate):
        key = types.BaseNamedTuple

        def generic_resolve(self, state: types.Type, attribute: str) -> types.Type | None:
            found = attribute == name and callable(_method(state, name))
            return types.BoundFunction(Call, state) if found else None

    class Call(AbstractTemplate):
        key = types.BaseNamedTuple, name

        def generic(self, arguments: tuple[types.Type, ...], keywords: dict[str, Any]) -> Any:
            function = self.context.resolve_value_type(_method(self.this, name))
            found = function.get_call_type(self.context, (self.this, *arguments), keywords)
            return found and found.as_method()

    @lower_builtin(Call.key, types.BaseNamedTuple, types.VarArg(types.Any))
    def call(context: BaseContext, builder: Any, signature: Signature, arguments: Any) -> Any:
        function = context.typing_context.resolve_value_type(_method(signature.args[0], name))
        return context.get_function(function, signature)(builder, arguments)


def _method(state: types.Type, name: str) -> Any:
    return getattr(state.instance_class, name, None)


def layout(*states: object) -> tuple[type, ...]:
    """The classes of states and of the states within them."""
    found: list[type] = []
    for state in states:
        if isinstance(state, tuple):
            found += [type(state)] * hasattr(state, "_fields")
            found += layout(*state)
    return tuple(found)


# Our decorators expose each method's name. These serve states written with numba's own.
for _name in ("act", "observe", "step", "recommend", "arm_score", "score", "prioritise"):
    expose(_name)
