"""The rewards under which observed responses are optimal, and linear programs over them.

A policy π is optimal under R exactly when (P_π − P_b)(I − γP_π)⁻¹ R ≥ 0 for every action b (Ng
and Russell, "Algorithms for Inverse Reinforcement Learning", 2000; Theorem I.4.2 of the thesis).
"""

import highspy
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import SuperLU

from counterplay.core import checks, linear_programs
from counterplay.core.checks import Floats
from counterplay.core.solvers import MAX_TIE_DISCOUNT, resolvent
from counterplay.core.transitions import TransitionsLike, transition_matrix

_VIOLATION = 1e-6  # on rewards that average 1; ten times the tolerance of HiGHS
_BATCH = 60  # constraints added between two solves
_CROWDED = 200  # with more constraints than this, the slack ones are dropped
_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "simplex_scale_strategy": 0,  # the rows are of one scale already, and scaling doubles the time
    "small_matrix_value": 1e-12,
}


class ObservedPolicy:
    """An optimal policy, `actions[s]`, observed under some transitions.

    Attributes:
        chain: P_π.
        advantages: The rows of P_π − P_b, but for actions whose transitions are those of π.
        states: The state of each of those rows.
    """

    def __init__(self, transitions: TransitionsLike, actions: ArrayLike) -> None:
        matrix, (states, count) = transition_matrix(transitions)
        actions = checks.indices("actions", actions, count, states)
        self.chain = matrix[np.arange(states) * count + actions]
        owners = np.repeat(np.arange(states), count)
        advantages = self.chain[owners] - matrix
        advantages.data[abs(advantages.data) < 1e-12] = 0
        advantages.eliminate_zeros()
        distinct = np.diff(advantages.indptr) > 0
        self.advantages, self.states = advantages[distinct], owners[distinct]


class FeasibleRewards:
    """The rewards on the simplex that explain every response so far (Corollary I.4.3).

    A response gives thousands of dense constraints, and few of them bind. So they are generated
    on demand: one sparse solve finds the violated ones, and only those are written out.
    """

    def __init__(self, states: int, discount: float) -> None:
        self.states = checks.integer("states", states, 1)
        self.discount = checks.discount(discount, MAX_TIE_DISCOUNT)
        self._responses: list[ObservedPolicy] = []

    def add(self, transitions: TransitionsLike, actions: ArrayLike) -> None:
        """Require that `actions[s]` be optimal under `transitions`, dense or sparse."""
        response = ObservedPolicy(transitions, actions)
        if response.chain.shape[0] != self.states:
            raise ValueError(
                f"transitions must have {self.states} states, got {response.chain.shape[0]}"
            )
        self._responses.append(response)

    def maximise(self, objective: ArrayLike) -> Floats:
        """Solve linear program I.1: the feasible reward R with the highest `objective @ R`."""
        costs = -checks.array("objective", objective, (self.states,))
        factors = [resolvent(response.chain, self.discount) for response in self._responses]
        program, record = _Program(costs), -np.inf
        while True:
            rewards = program.solve()
            violated = self._violated(rewards, factors)
            if not violated:
                return rewards / rewards.sum()
            # Dropping constraints only after progress rules out cycles.
            if program.rows.shape[0] > _CROWDED and costs @ rewards > record + _VIOLATION:
                record = float(costs @ rewards)
                program.drop(program.rows @ rewards > 100 * _VIOLATION)
            program.add(sparse.csr_array(np.vstack(violated)))

    def _violated(self, rewards: Floats, factors: list[SuperLU]) -> list[Floats]:
        """The most violated constraints of each response that has any."""
        found, share = [], max(_BATCH // max(len(factors), 1), 4)
        for response, factor in zip(self._responses, factors, strict=True):
            margins = response.advantages @ factor.solve(rewards)
            worst = np.flatnonzero(margins < -_VIOLATION)
            if len(worst):
                worst = worst[np.argsort(margins[worst])[:share]]
                rows = factor.solve(response.advantages[worst].toarray().T, trans="T").T
                found.append(np.where(abs(rows) > 1e-12, rows, 0))
        return found


class _Program:
    """Minimise `costs @ R` over R ≥ 0 with mean 1 and `rows @ R ≥ 0`, from the last basis."""

    def __init__(self, costs: Floats) -> None:
        size, columns = len(costs), np.arange(len(costs), dtype=np.int32)
        self.rows, self.highs = sparse.csr_array((0, size)), highspy.Highs()
        for name, value in _OPTIONS.items():
            self.highs.setOptionValue(name, value)
        self.highs.addVars(size, np.zeros(size), np.full(size, float(size)))
        self.highs.changeColsCost(size, columns, costs)
        self.highs.addRow(size, size, size, columns, np.ones(size))

    def add(self, rows: sparse.csr_array) -> None:
        count = rows.shape[0]
        bounds = np.zeros(count), np.full(count, highspy.kHighsInf)
        self.highs.addRows(count, *bounds, rows.nnz, rows.indptr, rows.indices, rows.data)
        self.rows = sparse.vstack([self.rows, rows], format="csr")

    def drop(self, slack: NDArray[np.bool_]) -> None:
        self.highs.deleteRows(int(slack.sum()), 1 + np.flatnonzero(slack).astype(np.int32))
        self.rows = self.rows[~slack]

    def solve(self) -> Floats:
        # The constant reward is always feasible, so a failure is numerical: start afresh.
        for solver in ("simplex", "ipm"):
            self.highs.setOptionValue("solver", solver)
            status = linear_programs.run(self.highs)
            if status == highspy.HighsModelStatus.kOptimal:
                rewards = np.array(self.highs.getSolution().col_value)
                if (self.rows @ rewards > -_VIOLATION / 2).all():
                    return rewards.clip(0)
            self.highs.clearSolver()
        raise RuntimeError(f"HiGHS did not solve the linear program accurately: {status.name}")


def max_margin_reward(
    transitions: TransitionsLike, actions: ArrayLike, discount: float, penalty: float = 0.0
) -> Floats:
    """The reward in [0, 1] that favours `actions[s]` most clearly (Ng and Russell, 2000).

    It maximises Σₛ min_b (Q(s, π(s)) − Q(s, b)) / γ − `penalty` · ‖R‖₁. The minimum leaves out
    the actions whose transitions are those of π(s), or it would always be zero.
    """
    response, discount = (
        ObservedPolicy(transitions, actions),
        checks.discount(discount, MAX_TIE_DISCOUNT),
    )
    states, rows = response.chain.shape[0], len(response.states)
    identity = sparse.eye_array(states)
    owners = sparse.csr_array((np.ones(rows), (np.arange(rows), response.states)), (rows, states))
    has_margin = np.isin(np.arange(states), response.states)
    penalties = np.full(states, checks.number("penalty", penalty, 0))
    result = linear_programs.minimise(  # over the rewards, the values and the margins
        np.concatenate([penalties, np.zeros(states), -1.0 * has_margin]),
        A_ub=sparse.hstack([0 * owners, -response.advantages, owners]),
        b_ub=np.zeros(rows),
        A_eq=sparse.hstack([-identity, identity - discount * response.chain, 0 * identity]),
        b_eq=np.zeros(states),
        bounds=[(0, 1)] * states + [(0, None)] * (2 * states),
    )
    if not result.success:
        raise RuntimeError(f"HiGHS did not solve the linear program: {result.message}")
    return result.x[:states].clip(0, 1)
