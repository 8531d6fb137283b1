"""Preferences over time, stored by phase and never round by round."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.frozen import Frozen
from counterplay.core.preferences import Preferences, preference_matrix


class Phases(Frozen):
    """Preferences that hold for a phase and then switch. One phase is a stationary problem.

    Args:
        matrices: `[phase, a, b]`.
        horizon: The number of rounds.
        switch_at: The first round of each phase after the first, counted from 0. By default the
            phases are equally long.
        names: One name an arm.
    """

    matrices: Floats
    horizon: int
    switch_at: Integers
    names: tuple[str, ...]

    def __init__(
        self, matrices: Any, horizon: int, switch_at: Any = None, names: Sequence[str] | None = None
    ) -> None:
        stack = matrix_stack(matrices)
        horizon = checks.integer("horizon", horizon, 1)
        if horizon < len(stack):
            raise ValueError(f"horizon must cover all {len(stack)} phases, got {horizon}")
        if switch_at is None:
            switch_at = [horizon * phase // len(stack) for phase in range(1, len(stack))]
        self._set(
            matrices=stack,
            horizon=horizon,
            switch_at=_switch_times(switch_at, len(stack), horizon),
            names=Preferences(stack[0], names).names,
        )

    def matrix_at(self, t: int) -> Floats:
        """The preference matrix of round `t`, counted from 0."""
        return self.matrices[np.searchsorted(self.switch_at, t, side="right")]

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `DuelingBandit-v0` this schedule."""
        return {
            "preferences": self.matrices.copy(),
            "switch_at": self.switch_at.copy(),
            "horizon": self.horizon,
        }


def matrix_stack(matrices: Any, name: str = "preferences") -> Floats:
    """Validate one preference matrix or a sequence of them, and return `[phase, a, b]`."""
    try:
        stacked = np.ndim(matrices[0][0]) > 0
    except (TypeError, LookupError, ValueError):
        stacked = False
    if not stacked:
        return preference_matrix(matrices, name)[None]
    stack = [preference_matrix(matrix, f"{name}[{n}]") for n, matrix in enumerate(matrices)]
    for n, matrix in enumerate(stack):
        if len(matrix) != len(stack[0]):
            raise ValueError(
                f"{name}[{n}] has {len(matrix)} arms, but {name}[0] has {len(stack[0])}"
            )
    return np.array(stack)


def _switch_times(switch_at: Any, phases: int, horizon: int) -> Integers:
    times = np.atleast_1d(checks.array("switch_at", switch_at))
    if times.shape != (phases - 1,):
        raise ValueError(
            f"switch_at must hold one round for each matrix after the first, {phases - 1} in all, "
            f"got {checks.shown(switch_at)}"
        )
    previous = 0
    for n, time in enumerate(times):
        time = int(time) if time % 1 == 0 else time
        if n and time <= previous:
            raise ValueError(f"switch_at must increase, but {time} follows {previous}")
        previous = checks.integer(
            f"switch_at[{n}], within horizon={horizon},", time, 1, horizon - 1
        )
    return times.astype(np.int64)
