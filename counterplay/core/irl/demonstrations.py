"""Validating a demonstration, and reducing it to counts."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.trajectories import Trajectory
from counterplay.core.transitions import TransitionsLike, transition_matrix

MAX_COUNT = 1e9

# (transitions, states, actions), or (transitions, weights).
Demonstration: TypeAlias = (
    tuple[TransitionsLike, ArrayLike, ArrayLike] | tuple[TransitionsLike, ArrayLike]
)


def read_demonstration(demonstration: Demonstration) -> tuple[sparse.csr_array, Floats]:
    """The transitions `(S·A, S)`, and how often each action was taken in each state, `[s, a]`.

    Args:
        demonstration: `(transitions, states, actions)` for a trajectory, whose states may include
            the one it ends in, or `(transitions, weights[s, a])` for counts or a whole policy.
    """
    if not (isinstance(demonstration, Sequence) and len(demonstration) in (2, 3)):
        raise ValueError(
            "expected (transitions, states, actions) or (transitions, weights), "
            f"got {checks.shown(demonstration)}"
        )
    matrix, shape = transition_matrix(demonstration[0])
    if len(demonstration) == 2:
        return matrix, checks.array("weights", demonstration[1], shape, 0, MAX_COUNT)
    states = _steps("state", demonstration[1], shape[0])
    actions = _steps("action", demonstration[2], shape[1])
    if len(states) - len(actions) not in (0, 1):
        raise ValueError(
            f"there must be a state for each action, and at most one more, "
            f"got {len(states)} states and {len(actions)} actions"
        )
    if len(states) > 1:
        chances = matrix[states[:-1] * shape[1] + actions[: len(states) - 1], states[1:]]
        for step in np.flatnonzero(chances == 0)[:1]:
            raise ValueError(
                f"step {step + 1}: state {states[step + 1]} cannot follow action {actions[step]} "
                f"in state {states[step]} under these transitions"
            )
    return matrix, Trajectory(states[: len(actions)], actions).counts(*shape)


def _steps(name: str, values: ArrayLike, size: int) -> Integers:
    try:
        return checks.indices(f"{name}s", values, size)
    except ValueError:
        if isinstance(values, list | tuple) or (
            isinstance(values, Iterable) and np.ndim(values) == 1
        ):
            for step, value in enumerate(values):
                checks.integer(f"step {step}: the {name}", value, 0, size - 1)
        raise
