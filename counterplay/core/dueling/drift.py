"""Preferences that change a little in every round, stored by formula."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.dueling.schedules import Runs, reference_utilities, reshuffled
from counterplay.core.frozen import Frozen
from counterplay.core.problems import MAX_ARMS, MAX_HORIZON
from counterplay.kernels.compiling import kernel, lean_kernel

MAX_UTILITY = 300  # so that exp(u) neither overflows nor vanishes
MAX_VARIATION = 10_000
_CHUNK = 2**20  # matrix entries in memory at once


class Drift(Frozen):
    """Bradley-Terry preferences whose utilities move in straight lines between waypoints.

    Args:
        utilities: `[waypoint, arm]`. After the last waypoint they stay where they are.
        horizon: The number of rounds.
        period: The rounds from one waypoint to the next, which need not be a whole number. By
            default the last round reaches the last waypoint.
    """

    utilities: Floats
    horizon: int
    period: float
    names: tuple[str, ...]

    def __init__(self, utilities: ArrayLike, horizon: int, period: float | None = None) -> None:
        utilities = checks.array("utilities", utilities, (None, None), -MAX_UTILITY, MAX_UTILITY)
        if len(utilities) < 2 or not 2 <= utilities.shape[1] <= MAX_ARMS:
            raise ValueError(
                f"utilities must hold at least 2 waypoints of 2 to {MAX_ARMS:,} arms, "
                f"got shape {utilities.shape}"
            )
        horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)
        if period is None:
            period = max(horizon - 1, 1) / (len(utilities) - 1)
        self._set(
            utilities=utilities,
            horizon=horizon,
            period=checks.positive("period", period),
            names=tuple(map(str, range(utilities.shape[1]))),
        )

    def matrix_at(self, t: int) -> Floats:
        """The preference matrix of round `t`, counted from 0."""
        return _rounds(self.utilities, self.period, checks.integer("t", t, 0, MAX_HORIZON), 1)[0][0]

    def runs(self) -> Iterator[Runs]:
        """The whole schedule, some rounds at a time. Of arms level at the top, the first wins."""
        arms = len(self.names)
        work, given = self.horizon * arms**2, {"horizon": self.horizon, "arms": arms}
        checks.at_most("horizon × arms²", work, checks.MAX_OPERATIONS, **given)
        size = max(_CHUNK // arms**2, 1)
        for start in range(0, self.horizon, size):
            count = min(size, self.horizon - start)
            matrices, winners = _rounds(self.utilities, self.period, start, count)
            yield Runs(matrices, winners, start + 1 + np.arange(count))

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `DriftingDuelingBandit-v0` this schedule."""
        return {"utilities": self.utilities.copy(), "period": self.period, "horizon": self.horizon}


def random_drift(arms: int, variation: float, horizon: int, rng: np.random.Generator) -> Drift:
    """Glide between shuffles of the reference utilities, with a total variation ≤ `variation`.

    The logistic function's slope is at most 1/4, so a leg that moves the utilities by Δ costs at
    most (max Δ − min Δ) / 4. The horizon ends where these costs use up the budget.
    """
    waypoints = [rng.permutation(reference_utilities(arms))]
    while True:
        waypoints.append(reshuffled(waypoints[-1], rng))
        step = waypoints[-1] - waypoints[-2]
        cost = np.ptp(step) / 4
        if variation <= cost:
            break
        variation -= cost
    legs = len(waypoints) - 2 + variation / cost
    if legs < 1:
        return Drift([waypoints[0], waypoints[0] + legs * step], horizon)
    return Drift(waypoints, horizon, max(horizon - 1, 1) / legs)


@lean_kernel
def place(utilities: Floats, period: float, t: int, now: Floats) -> int:
    """Write the utilities of round `t` into `now`, and return the winner."""
    position = min(t / period, len(utilities) - 1)
    leg, winner = min(int(position), len(utilities) - 2), 0
    for arm in range(len(now)):
        step = utilities[leg + 1, arm] - utilities[leg, arm]
        now[arm] = utilities[leg, arm] + (position - leg) * step
        if now[arm] > now[winner]:
            winner = arm
    return winner


@kernel
def _rounds(utilities: Floats, period: float, start: int, count: int) -> tuple[Floats, Integers]:
    arms = utilities.shape[1]
    matrices, winners = np.empty((count, arms, arms)), np.empty(count, np.int64)
    strengths = np.empty(arms)
    for n in range(count):
        winners[n] = place(utilities, period, start + n, strengths)
        for a in range(arms):
            strengths[a] = math.exp(strengths[a])
        for a in range(arms):
            for b in range(arms):
                matrices[n, a, b] = strengths[a] / (strengths[a] + strengths[b])
    return matrices, winners
