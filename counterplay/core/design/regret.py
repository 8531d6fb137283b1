"""The Bayesian regret of an environment: the objective of equation II.1.

    min_π BR(P, π) = E_R[V*_R] − V*_R̄,   with R̄ the mean reward,

because the value of a policy is linear in the reward.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.gauss_seidel import Equations, optimise
from counterplay.core.transitions import (
    Rows,
    TransitionsLike,
    start_distribution,
    transition_matrix,
)
from counterplay.kernels import lanes
from counterplay.kernels.compiling import kernel
from counterplay.kernels.lanes import WIDTH

ACCURACY = 1e-6  # of a value, as a share of the largest range of rewards over 1 − γ
MAX_DISCOUNT = 0.9999


class Belief:
    """An empirical distribution of rewards, laid out to be solved eight at a time.

    Attributes:
        rewards: `[block, s, lane]`: the samples, and then their mean in all lanes left.
        weights: `[block, lane]`, by which the optimal values add up to the Bayesian regret.
        error: A bound on the error of a Bayesian regret.
    """

    def __init__(
        self, reward_samples: ArrayLike, discount: float, start: ArrayLike, states: int
    ) -> None:
        samples = checks.array("reward_samples", reward_samples, (None, states), -1e100, 1e100)
        if not (count := len(samples)):
            raise ValueError("reward_samples must hold one sample or more, got none")
        self.discount = checks.number("discount", discount, 0, MAX_DISCOUNT)
        self.start = start_distribution(start, states)
        # A constant changes no regret. Without it, zero is below every value, and sweeps that
        # start from below end sooner.
        samples -= samples.min(axis=1, keepdims=True)
        blocks = math.ceil((count + 1) / WIDTH)
        padded = np.vstack([samples, np.tile(samples.mean(axis=0), (blocks * WIDTH - count, 1))])
        self.rewards = lanes.table(blocks * states).reshape(blocks, states, WIDTH)
        self.rewards[:] = padded.reshape(blocks, WIDTH, states).swapaxes(1, 2)
        self.weights = np.zeros((blocks, WIDTH))
        self.weights.flat[:count], self.weights.flat[count] = 1 / count, -1
        self.tolerance = ACCURACY * float(samples.max())
        self.error = 2 * self.tolerance / (1 - self.discount)

    def table(self) -> Floats:
        """Zeros `[block, s, lane]`."""
        return lanes.table(self.rewards.size // WIDTH).reshape(self.rewards.shape)

    def solve(self, equations: Equations, values: Floats) -> float:
        """Improve `values[block, s, lane]` to the optimal ones, and return the Bayesian regret."""
        regret = _solve(equations, self.rewards, values, self.weights, self.start, self.tolerance)
        return max(regret, 0.0)

    def regret(self, rows: Rows) -> float:
        """The Bayesian regret of validated transitions, solved where the start can lead."""
        states, roots = len(self.start), np.flatnonzero(self.start)
        actions = (len(rows.starts) - 1) // states
        equations = assemble(rows, np.arange(states), actions, self.discount, roots)
        return self.solve(equations, self.table())


def environment_regret(
    transitions: TransitionsLike, reward_samples: ArrayLike, discount: float, start: ArrayLike = 0
) -> float:
    """What the best single policy loses, on average, to the optimal policy of each sampled reward.

    Args:
        transitions: Dense `[s, a, s']` or sparse `(S·A, S)`.
        reward_samples: `[sample, s]`.
        discount: γ.
        start: A state, or a distribution over the states.
    """
    matrix, (states, _) = transition_matrix(transitions)
    return Belief(reward_samples, discount, start, states).regret(Rows.of(matrix))


@kernel
def assemble(
    rows: Rows, picks: Integers, actions: int, discount: float, roots: Integers
) -> Equations:
    """The equations in which state s has the rows from `picks[s]` · `actions` on.

    They are one block, of the states that `roots` lead to. `Equations.of` finds more structure,
    but takes longer than a search can spend on a candidate.
    """
    states, size = len(picks), 0
    for pick in picks:
        size += rows.starts[(pick + 1) * actions] - rows.starts[pick * actions]
    starts, scales = np.zeros(states * actions + 1, np.uint32), np.ones(states * actions)
    columns, weights, size = np.empty(size, np.uint32), np.empty(size), 0
    for row in range(states * actions):
        state, given = row // actions, picks[row // actions] * actions + row % actions
        for entry in range(rows.starts[given], rows.starts[given + 1]):
            if rows.columns[entry] == state:
                scales[row] = 1 / (1 - discount * rows.weights[entry])
            else:
                columns[size], weights[size] = rows.columns[entry], discount * rows.weights[entry]
                size += 1
        starts[row + 1] = size
    own = Rows(starts, columns, weights)
    order = _reached(own, actions, roots)
    shared = Rows(np.zeros(states + 1, np.uint32), columns, weights)
    return Equations(shared, own, scales, actions, order, np.array([0, len(order)]))


@kernel
def _reached(rows: Rows, actions: int, roots: Integers) -> NDArray[np.uint32]:
    """The states that `roots` lead to, nearest first."""
    states = (len(rows.starts) - 1) // actions
    order, seen, size = np.empty(states, np.uint32), np.zeros(states, np.bool_), len(roots)
    for turn in range(size):
        order[turn], seen[roots[turn]] = roots[turn], True
    turn = 0
    while turn < size:
        first = order[turn] * actions
        for entry in range(rows.starts[first], rows.starts[first + actions]):
            if not seen[rows.columns[entry]]:
                order[size], seen[rows.columns[entry]] = rows.columns[entry], True
                size += 1
        turn += 1
    return order[:size]


@kernel
def _solve(
    equations: Equations,
    rewards: Floats,
    values: Floats,
    weights: Floats,
    start: Floats,
    tolerance: float,
) -> float:
    regret = 0.0
    for block in range(len(rewards)):
        optimise(equations, rewards[block], values[block], tolerance)
        for state in range(len(start)):
            if start[state] > 0:
                for lane in range(WIDTH):
                    regret += start[state] * weights[block, lane] * values[block, state, lane]
    return regret
