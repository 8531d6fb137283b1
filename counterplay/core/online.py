"""The shape that lets one definition serve both the stepped loop and the compiled one.

The state of a bandit agent, or of a bandit, is a `NamedTuple` of arrays and constants whose
methods are lean kernels. Rounds `t` count from 0.

    learner.act(t) -> action
    learner.observe(t, action, feedback)
    world.step(t, action) -> feedback, regret

A learner that takes only some rewards also has `refused_reward(feedback)`, which returns one that
is out of range and else NaN. The compiled loop then stops, and the agent's `checked_reward` raises.

Python calls these as it would any method. Importing this module lets kernels call them too, so
that a loop written once is compiled for each pair of classes, and learners can hold learners.
Numba tells such tuples apart by name and fields alone: give each class a name of its own.
"""

import math
from typing import Any

from numba import types
from numba.extending import overload_method

from counterplay.core.jit import LEAN


def _expose(name: str, default: Any = None) -> None:
    @overload_method(types.BaseNamedTuple, name, jit_options=LEAN)
    def resolve(self, *arguments):  # type: ignore[no-untyped-def]
        method = getattr(self.instance_class, name, None)
        if method is None:
            return default
        return lambda self, *arguments: method(self, *arguments)


for _name in ("act", "observe", "step", "move"):
    _expose(_name)
for _name in ("next_strategy", "observe_utility", "estimate_gradient"):
    _expose(_name)
_expose("refused_reward", lambda self, *arguments: math.nan)
