"""Nature against the policies found so far: a matrix game that grows by a row at a time."""

import highspy
import numpy as np

from counterplay.core import linear_programs
from counterplay.core.checks import Floats
from counterplay.core.minimax.finite.policies import TreePolicy, bayes_optimal, tree_of
from counterplay.core.minimax.finite.sets import MDPSet
from counterplay.core.minimax.finite.tree import flows

_OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}


class RestrictedGame:
    """Maximise v over priors β, subject to v ≤ L(π, β) for each best response π so far.

    Attributes:
        priors, regrets: For each response, the prior that it answered and its regret in each MDP.
        lower: The highest Bayesian regret of a best response so far, which no policy's worst case
            is below.
    """

    def __init__(self, mdps: MDPSet) -> None:
        self.mdps, self.scale = mdps, mdps.gaps.max() or 1.0
        self.priors: list[Floats] = []
        self.regrets: list[Floats] = []
        self.lower, self.worst_prior = -np.inf, mdps.prior()
        count, self._highs = mdps.shape[0], highspy.Highs()
        self._columns = np.arange(count + 1, dtype=np.int32)
        for name, value in _OPTIONS.items():
            self._highs.setOptionValue(name, value)
        self._highs.addVars(count + 1, np.zeros(count + 1), np.full(count + 1, highspy.kHighsInf))
        self._highs.changeColCost(count, -1)
        self._highs.addRow(1, 1, count, self._columns[:-1], np.ones(count))

    def respond(self, prior: Floats) -> Floats:
        """Add the best response to a prior, and return its regret in each MDP."""
        regrets = bayes_optimal(self.mdps, prior).regrets
        self.priors.append(prior)
        self.regrets.append(regrets)
        if prior @ regrets > self.lower:
            self.lower, self.worst_prior = float(prior @ regrets), prior
        row = np.append(regrets / self.scale, -1)
        self._highs.addRow(0, highspy.kHighsInf, len(row), self._columns, row)
        return regrets

    def solve(self) -> tuple[Floats, Floats, float]:
        """Nature's best prior, the best mixture of the responses, and that mixture's worst case."""
        if (status := linear_programs.run(self._highs)) != highspy.HighsModelStatus.kOptimal:
            raise RuntimeError(f"HiGHS did not solve the linear program: {status.name}")
        solution = self._highs.getSolution()
        prior, weights = np.maximum(solution.col_value[:-1], 0), np.abs(solution.row_dual[1:])
        weights /= weights.sum()
        return prior / prior.sum(), weights, float((weights @ self.regrets).max())

    def mixture(self, weights: Floats) -> TreePolicy:
        """The policy that plays as the mixture does. Responses are found again, and never kept."""
        tree, flow = tree_of(self.mdps), 0
        for used in np.flatnonzero(weights):
            response = bayes_optimal(self.mdps, self.priors[used])
            flow += weights[used] * flows(tree, response.probabilities)[0]
        return TreePolicy.of_flow(self.mdps, np.asarray(flow))
