"""Trajectories through an MDP, ended as discounting implies."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.mdp import MDP
from counterplay.core.transitions import Rows, next_state
from counterplay.kernels.compiling import kernel, lean_kernel
from counterplay.kernels.draws import KernelStream, categorical, uniform

MAX_DISCOUNT = 0.999999  # for a million steps on average

# A trajectory as a user gives it: (states, actions).
TrajectoryLike: TypeAlias = tuple[ArrayLike, ArrayLike]


class Trajectory(NamedTuple):
    """The states visited, and the action taken in each."""

    states: Integers
    actions: Integers

    def counts(self, states: int, actions: int) -> Floats:
        """`[s, a]`, how often each action was taken in each state: all that a likelihood needs."""
        flat = np.bincount(self.states * actions + self.actions, minlength=states * actions)
        return flat.reshape(states, actions).astype(np.float64)


def trajectory_length(discount: float, rng: KernelStream) -> int:
    """Draw a length: a trajectory ends with probability 1 − γ a step, and has at least two."""
    return _draw_length(checks.discount(discount, MAX_DISCOUNT), rng)


@lean_kernel
def _draw_length(discount: float, rng: KernelStream) -> int:
    length = 1
    while uniform(rng) < discount:
        length += 1
    return max(length, 2)


def sample_trajectory(
    mdp: MDP, policy: Floats, rng: KernelStream, length: int | None = None
) -> Trajectory:
    """Follow `policy[s, a]` from the start, for a given or else a drawn number of steps."""
    state = categorical(rng, mdp.start)
    length = length or trajectory_length(mdp.discount, rng)
    policy = np.array(policy, np.float64, order="C")
    return Trajectory(*_follow(Rows.of(mdp.transitions), policy, state, length, rng))


@kernel
def _follow(rows: Rows, policy: Floats, state: int, length: int, rng: KernelStream) -> Integers:
    """`[state or action, step]`."""
    steps = np.empty((2, length), np.int64)
    for t in range(length):
        action = categorical(rng, policy[state])
        steps[0, t], steps[1, t] = state, action
        state = next_state(rows, state * policy.shape[1] + action, rng)
    return steps


def likeliest_path(mdp: MDP, policy: Floats) -> Integers:
    """The states met by taking the likeliest action and outcome, until one of them recurs.

    Of equally likely outcomes a new one is taken, so that a uniform jump does not end the path.
    """
    path, state = {}, int(mdp.start.argmax())
    while state not in path:
        path[state] = row = mdp.transitions[[state * mdp.actions + policy[state].argmax()]]
        state = min(row.indices[row.data == row.data.max()].tolist(), key=path.__contains__)
    return np.array(list(path))
