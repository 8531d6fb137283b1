"""The shape that lets one definition serve both the stepped loop and the compiled one.

The state of a bandit agent, or of a bandit, is a `NamedTuple` of arrays and constants whose
methods are lean kernels. Rounds `t` count from 0.

    learner.act(t) -> action
    learner.observe(t, action, feedback)
    world.step(t, action) -> feedback, regret

Python calls these as it would any method. Importing this module lets kernels call them too, so
that a loop written once is compiled for each pair of classes, and learners can hold learners.
Numba tells such tuples apart by name and fields alone: give each class a name of its own.
"""

from numba import types
from numba.extending import overload_method

from counterplay.core.jit import LEAN


def _expose(name: str) -> None:
    @overload_method(types.BaseNamedTuple, name, jit_options=LEAN)
    def resolve(self, *arguments):  # type: ignore[no-untyped-def]
        method = getattr(self.instance_class, name, None)
        if method is None:
            return None
        return lambda self, *arguments: method(self, *arguments)


for _name in ("act", "observe", "step"):
    _expose(_name)
