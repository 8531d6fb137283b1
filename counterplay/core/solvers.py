"""Dynamic programming on validated arrays. `core.mdp` is the public face of this module."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.transitions import MAX_ENTRIES, Rows, expectation
from counterplay.kernels.compiling import kernel, lean_kernel

# Rounding grows as 1 / (1 − γ). Up to here values are right to 1e-6 of max |R| / (1 − γ).
MAX_DISCOUNT = 0.99999999
# Up to here a policy of `optimal_actions` loses 1e-5 of that at most. Beyond, worse actions tie.
MAX_TIE_DISCOUNT = 0.999999

_SWEEPS = 20  # evaluation sweeps between two improvements
_IMPROVEMENTS = 100  # after as many, exact solves are the quicker way
_ROUNDING = 1e-14


class Solution(NamedTuple):
    """The optimum of an MDP.

    Attributes:
        values: `[s]`, V*.
        q: `[s, a]`, Q*.
        policy: `[s]`, an optimal action.
        error: A bound on the distance of `values` from V* in any state, up to rounding.
        iterations: The number of policy improvements made.
    """

    values: Floats
    q: Floats
    policy: Integers
    error: float
    iterations: int

    def optimal_actions(self) -> Floats:
        """`[s, a]`: 1 where the action is optimal up to the solution's accuracy, else 0."""
        slack = 2 * self.error + 1e-11 * abs(self.values).max()
        return (self.q >= self.values[:, None] - slack).astype(np.float64)


def solve(
    matrix: sparse.csr_array, rewards: Floats, discount: float, tolerance: float | None = None
) -> Solution:
    """Modified policy iteration, finished by exact policy iteration where that is too slow."""
    checks.discount(discount, MAX_DISCOUNT)
    if tolerance is None:
        tolerance = 1e-13 * abs(rewards).max() / (1 - discount)
    q, error, iterations = _modified_policy_iteration(Rows.of(matrix), rewards, discount, tolerance)
    if error > tolerance:
        q, error, more = _policy_iteration(matrix, rewards, discount, q.argmax(axis=1))
        iterations += more
    policy = q.argmax(axis=1)
    return Solution(q[np.arange(len(q)), policy], q, policy, error, iterations)


def resolvent(chain: sparse.csr_array, discount: float) -> SuperLU:
    """Factorise I − γP for a Markov chain P. Its `solve` turns rewards into values."""
    return splu(sparse.csc_array(sparse.eye_array(chain.shape[0]) - discount * chain))


def backward_induction(
    matrix: sparse.csr_array, rewards: Floats, discount: float, horizon: int
) -> Floats:
    """`[k, s]`, the optimal value with k steps to go.

    Rows stop where γᵏ is lost in rounding: the last one then stands for every later k.
    """
    steps, given = horizon, {"horizon": horizon, "discount": discount, "states": len(rewards)}
    if discount < 1:
        steps = min(horizon, math.ceil(math.log(1e-17) / math.log(max(discount, 1e-17))))
    checks.at_most("horizon × states", steps * len(rewards), MAX_ENTRIES, **given)
    checks.at_most(
        "horizon × nonzero transitions", steps * int(matrix.nnz), checks.MAX_OPERATIONS, **given
    )
    return _backward_induction(Rows.of(matrix), rewards, discount, steps)


def _policy_iteration(
    matrix: sparse.csr_array, rewards: Floats, discount: float, policy: Integers
) -> tuple[Floats, float, int]:
    """Howard's method. Only a strict gain changes an action, or ties would make it cycle."""
    states, seen = np.arange(len(rewards)), set()
    while policy.tobytes() not in seen:
        seen.add(policy.tobytes())
        chain = matrix[states * rewards.shape[1] + policy]
        values = resolvent(chain, discount).solve(rewards[states, policy])
        q = rewards + discount * (matrix @ values).reshape(rewards.shape)
        gains = q.max(axis=1) - q[states, policy]
        policy = np.where(gains > _ROUNDING * abs(values).max(), q.argmax(axis=1), policy)
    return q, float(gains.max() * discount / (1 - discount)), len(seen)


@lean_kernel
def _backup(rows: Rows, rewards: Floats, discount: float, values: Floats, q: Floats) -> None:
    states, actions = rewards.shape
    for state in range(states):
        for action in range(actions):
            future = expectation(rows, state * actions + action, values)
            q[state, action] = rewards[state, action] + discount * future


@kernel
def _backward_induction(rows: Rows, rewards: Floats, discount: float, horizon: int) -> Floats:
    values, q = np.zeros((horizon + 1, len(rewards))), np.empty(rewards.shape)
    for to_go in range(horizon):
        _backup(rows, rewards, discount, values[to_go], q)
        for state in range(len(q)):
            values[to_go + 1, state] = q[state].max()
    return values


@kernel
def _modified_policy_iteration(
    rows: Rows, rewards: Floats, discount: float, tolerance: float
) -> tuple[Floats, float, int]:
    """Return Q, MacQueen's (1966) bound on its error, and the number of improvements."""
    states, actions = rewards.shape
    values, spare, q = np.zeros(states), np.empty(states), rewards.copy()
    policy = np.zeros(states, np.int64)
    scale, iterations = discount / (1 - discount), 0
    while True:
        iterations += 1
        low, high = math.inf, -math.inf
        for state in range(states):
            best = 0
            for action in range(1, actions):
                if q[state, action] > q[state, best]:
                    best = action
            change = q[state, best] - values[state]
            low, high = min(low, change), max(high, change)
            policy[state], values[state] = best, q[state, best]
        error = scale * (high - low) / 2
        if error <= tolerance or iterations == _IMPROVEMENTS:
            return q + scale * (high + low) / 2, error, iterations
        for _ in range(_SWEEPS):
            for state in range(states):
                future = expectation(rows, state * actions + policy[state], values)
                spare[state] = rewards[state, policy[state]] + discount * future
            values, spare = spare, values
        _backup(rows, rewards, discount, values, q)
