"""An adversary who chooses the preferences."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.dueling.problems import AdversaryProblem
from counterplay.core.dueling.winners import arm_regrets


class GreedyAdversary:
    """Picks the matrix under which the learner's play since the last switch would cost most.

    It spreads its switches evenly over the rounds that remain, since one that is spent before the
    learner has settled costs the learner nothing. Its first pick is the worst for uniform play.
    It takes weak and strong regret for Condorcet regret.
    """

    def __init__(self, problem: AdversaryProblem, seed: int | None = None) -> None:
        self.problem, self.t, self.left = problem, 0, problem.switches
        self.costs: Floats | None = None  # [choice, arm], unless regret is measured in hindsight
        if problem.regret != "von-neumann":
            regret = "condorcet" if problem.regret in ("weak", "strong") else problem.regret
            self.costs = np.array([arm_regrets(each, regret) for each in problem.matrices])
        self.plays = np.ones(problem.matrices.shape[1])
        self._take(int(self._regrets().argmax()))

    def act(self, observation: object = None) -> int:
        """The index of a matrix."""
        if self.left and self.t >= self.due:
            regrets = self._regrets()
            if regrets.max() > regrets[self.pick]:
                self.left -= 1
                self._take(int(regrets.argmax()))
        return self.pick

    def observe(self, action: int, reward: float | None, observation: ArrayLike) -> None:
        """Count the arms of the latest duel."""
        seen = np.asarray(observation)
        if seen.shape != (5,):
            raise ValueError(f"observation must have 5 entries, got {checks.shown(observation)}")
        for arm in [checks.index("an observed arm", arm, len(self.plays)) for arm in seen[1:3]]:
            self.plays[arm] += 1
        self.t += 1

    def _take(self, pick: int) -> None:
        self.pick, self.plays = pick, np.zeros_like(self.plays)
        self.due = self.t + (self.problem.horizon - self.t) / (self.left + 1)

    def _regrets(self) -> Floats:
        """`[choice]`, the regret of `plays`, up to a scale and a shift."""
        if self.costs is None:
            return (self.problem.matrices @ self.plays).max(axis=1)
        return self.costs @ self.plays
