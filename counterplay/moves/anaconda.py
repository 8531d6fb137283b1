"""What release 0.1.0 had of ANACONDA that a new name alone does not restore.

This module loads when one of its names is asked for. The parts above it are looked up by name.
"""

from pkgutil import resolve_name
from typing import Any

import numpy as np

_State = resolve_name("counterplay.agents.dueling.anaconda:AnacondaAlgorithm")
_Counters = resolve_name("counterplay.agents.dueling.anaconda:Counters")
lean_kernel = resolve_name("counterplay.kernels.compiling:lean_kernel")


class _StandsForPresent(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _State)


class AnacondaLearner(_State, metaclass=_StandsForPresent):  # type: ignore[misc, valid-type]
    """Builds an `AnacondaAlgorithm` from the former fields, whose `status` is one array."""

    of = _State.of

    def __new__(cls, *fields: Any, **named: Any) -> Any:
        """The present state, with a counter for each entry of `status`."""
        state = _State(*fields, **named)
        return state._replace(counters=_Counters(*map(np.array, state.counters)))


@lean_kernel
def advance(replays: Any, t: int, length: int) -> None:
    """Begin a replay of `length` in round `t`, unless that is 0, and drop those it outlasts."""
    if length:
        replays.call(t, length)
    replays.return_from_finished(t)
