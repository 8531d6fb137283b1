"""How much preferences change: the five measures of section III.2.2."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.checks import Floats, Integers
from counterplay.core.dueling.drift import Drift
from counterplay.core.dueling.schedules import Phases, Runs, matrix_stack
from counterplay.core.dueling.significance import SignificantSwitches
from counterplay.kernels.compiling import kernel


@dataclass(frozen=True)
class Nonstationarity:
    """The measures of one sequence of preferences.

    Attributes:
        preference_switches: S^P, the rounds whose matrix differs from the one before.
        winner_switches: S^CW, those whose Condorcet winner does.
        significant_switches: S̃^CW, how often every arm has had an interval [s₁, s₂] with a regret
            of at least √(K(s₂ − s₁)) since the last such switch.
        total_variation: V, the sum over the rounds of the largest change of any entry.
        winner_variation: Ṽ, the same within the row of the round's winner.
    """

    preference_switches: int
    winner_switches: int
    significant_switches: int
    total_variation: float
    winner_variation: float


def nonstationarity(matrices: ArrayLike | Phases | Drift) -> Nonstationarity:
    """Measure one matrix a round, `[t, a, b]`, or a `Phases` or a `Drift`.

    Every matrix needs a Condorcet winner. The time taken grows with the phases of a `Phases` and
    with the rounds of a `Drift`, of which only a few are in memory at once.
    """
    if isinstance(matrices, Phases | Drift):
        chunks, horizon = matrices.runs(), matrices.horizon
    else:
        stack = matrix_stack(matrices, "matrices")
        chunks, horizon = iter([Runs.of(stack, np.arange(len(stack)) + 1)]), len(stack)
    significant, totals, last = SignificantSwitches(horizon), np.zeros(4), None
    for stack, winners, ends in chunks:
        matrix, winner = last or (stack[0], winners[0])
        totals += _changes(stack, winners, matrix, winner)
        significant.feed(stack[np.arange(len(stack)), winners] - 0.5, ends)
        last = stack[-1], winners[-1]
    switches, winner_switches, variation, winner_variation = totals.tolist()
    return Nonstationarity(
        int(switches), int(winner_switches), significant.count, variation, winner_variation
    )


@kernel
def _changes(
    matrices: Floats, winners: Integers, before: Floats, winner: int
) -> tuple[float, float, float, float]:
    """S^P, S^CW, V and Ṽ of matrices that follow the matrix `before` and its `winner`."""
    switches = winner_switches = variation = winner_variation = 0.0
    for n in range(len(matrices)):
        matrix, largest, winners_largest = matrices[n], 0.0, 0.0
        for a in range(len(matrix)):
            change = 0.0
            for b in range(len(matrix)):
                change = max(change, abs(matrix[a, b] - before[a, b]))
            largest = max(largest, change)
            if a == winners[n]:
                winners_largest = change
        switches += largest > 0
        winner_switches += winners[n] != winner
        variation += largest
        winner_variation += winners_largest
        before, winner = matrix, winners[n]
    return switches, winner_switches, variation, winner_variation
