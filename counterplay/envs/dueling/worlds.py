"""One round of a dueling bandit, as a kernel for both loops."""

from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.jit import lean_kernel
from counterplay.core.schedules import Phases
from counterplay.core.streams import Words, uniform
from counterplay.core.winners import arm_regrets


class PhasedDuels(NamedTuple):
    """Duels under preferences that switch at given rounds."""

    matrices: Floats  # [phase, a, b]
    regrets: Floats  # [phase, arm]; empty where regret is measured in hindsight
    ends: Integers  # [phase], the first round after it
    phase: Integers  # [1], the present phase
    totals: Floats  # [k], Σ (δ(k, a) + δ(k, b)) / 2; kept where regret is measured in hindsight
    latest: Integers  # [2], the winner and the loser of the latest duel
    rng: Words

    @classmethod
    def of(cls, phases: Phases, regret: str, rng: Words) -> "PhasedDuels":
        """Start a schedule at round 0."""
        return cls(
            matrices=phases.matrices.copy(),
            regrets=phase_regrets(phases.matrices, regret),
            ends=np.append(phases.switch_at, phases.horizon),
            phase=np.zeros(1, np.int64),
            totals=np.zeros(len(phases.names)),
            latest=np.zeros(2, np.int64),
            rng=rng,
        )

    def score(self, arm: int) -> float:
        """The regret, in the latest round, of pairing an arm with itself."""
        if len(self.regrets):
            return 2 * float(self.regrets[self.phase[0], arm])
        return float(self.matrices[self.phase[0], :, arm].max()) - 0.5

    @lean_kernel
    def step(self, t: int, pair: tuple[int, int]) -> tuple[int, float]:
        """Return 1 if the first arm wins and else 0, and the regret."""
        if t >= self.ends[self.phase[0]]:
            self.phase[0] += 1
        (first, second), phase = pair, self.phase[0]
        matrix = self.matrices[phase]
        outcome = int(uniform(self.rng) < matrix[first, second])
        self.latest[1 - outcome], self.latest[outcome] = pair
        if len(self.regrets):
            return outcome, self.regrets[phase, first] + self.regrets[phase, second]
        before = after = -np.inf
        for arm in range(len(self.totals)):
            before = max(before, self.totals[arm])
            self.totals[arm] += (1 - matrix[first, arm] - matrix[second, arm]) / 2
            after = max(after, self.totals[arm])
        return outcome, after - before


def phase_regrets(matrices: Floats, regret: str) -> Floats:
    """`[phase, arm]`, what each arm costs. Empty where regret is measured in hindsight."""
    regrets = np.zeros((0 if regret == "von-neumann" else len(matrices), matrices.shape[1]))
    for phase in range(len(regrets)):
        try:
            regrets[phase] = arm_regrets(matrices[phase], regret)
        except ValueError as error:
            where = f"in phase {phase}, " if len(matrices) > 1 else ""
            raise ValueError(f"{where}{error}") from None
    return regrets
