"""Double Thompson Sampling that notices change, with no window to choose.

A settled DTS duels its winner against itself, and so would never see a change. This agent adds:

- *Probes.* Now and then it sends a random arm against the winner, at a rate that grows with the
  square root of the rate at which it has met changes.
- *Streaks.* When an arm wins a duel that it was all but sure to lose, the pair plays on for as long
  as that arm stays ahead. A worse arm soon falls back, so a streak is cheap at any gap. A better
  one may never do so, and when its lead is beyond chance the agent forgets all but the streak.
  Where others choose the pairs, each pair's streak waits for that pair's next duel. There may then
  be far more streaks, and the lead must be beyond the chance of any of them.

It carries no guarantee. Its constants were set on other seeds than those of the study `tracking`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.agents.dueling.base import DuelAgent, Pair
from counterplay.agents.dueling.beliefs import Beliefs, double_sample, record
from counterplay.agents.dueling.scoreboard import Scoreboard
from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.dueling.problems import DuelProblem
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, argmax, below, uniform

_ALPHA = 0.51  # as in DTS
_SURPRISE = 0.01  # a win starts a streak if the winner was less likely than this to be the better
_MARGIN = 3  # on the log-odds, beyond the log of the number of streaks that others began


class TrackingAlgorithm(NamedTuple):
    """The state of `TrackingDts`."""

    vigilance: float
    patience: float  # the rounds for which one change is assumed before any is seen
    threshold: float  # on lead² / (2 · duels), the log-odds of a streak's lead against chance
    beliefs: Beliefs
    streak: Integers  # [4], the underdog, the favourite, and the wins of each; no wins if none
    restarts: Integers  # [2], how many there were, and the round of the latest
    rng: KernelStream
    # [underdog, favourite, 2], the wins in the other streaks. Empty in the pickles of release 0.1.0
    waiting: NDArray[np.int32] = np.zeros((0, 0, 2), np.int32)
    # [3], its latest choice, and the streaks that other pairs began. Empty in those pickles too
    unasked: Integers = np.zeros(0, np.int64)

    @lean_kernel
    def act(self, t: int) -> Pair:
        """Choose, and remember the choice."""
        first, second = self.choose(t)
        if len(self.unasked):
            self.unasked[0], self.unasked[1] = first, second
        return first, second

    @lean_kernel
    def choose(self, t: int) -> Pair:
        """Go on with a streak, or probe, or choose as DTS does."""
        if self.streak[2]:
            return self.streak[0], self.streak[1]
        level = _ALPHA * math.log(t - self.restarts[1] + 1)
        first, second = double_sample(self.beliefs, level, self.rng)
        hazard = (self.restarts[0] + 1) / (t + self.patience)
        if first != second or uniform(self.rng) >= self.vigilance * math.sqrt(hazard):
            return first, second
        # If some arm seems to beat the winner, it is that arm's losses that may be out of date.
        if uniform(self.rng) < 0.5:
            first = argmax(self.rng, self.beliefs.chances[:, first])
        second = below(self.rng, len(self.beliefs.wins) - 1)
        return first, second + (second >= first)

    @lean_kernel
    def observe(self, t: int, pair: Pair, outcome: int) -> None:
        """Count the win: towards the streak if it starts or continues one, and else at once."""
        winner, loser, streak = pair[1 - outcome], pair[outcome], self.streak
        if winner == loser:
            return
        surprise = self.beliefs.chances[winner, loser] < _SURPRISE
        if len(self.waiting) and not _is_between(streak, pair):
            _change_streak(streak, self.waiting, winner, loser, surprise)
        if not streak[2] and surprise:
            streak[0], streak[1], streak[2] = winner, loser, 1
            if len(self.unasked):
                self.unasked[2] += pair != (self.unasked[0], self.unasked[1])
        elif _is_between(streak, pair):
            streak[2 if winner == streak[0] else 3] += 1
            lead = streak[2] - streak[3]
            tries = self.unasked[2] if len(self.unasked) else 0
            threshold = max(self.threshold, math.log(1 + tries) + _MARGIN)
            changed = lead * lead >= 2 * threshold * (streak[2] + streak[3])
            if changed:
                _forget(self.beliefs, self.waiting)
                self.restarts[0], self.restarts[1] = self.restarts[0] + 1, t
            if changed or not lead:
                _close(streak, self.beliefs)
        else:
            record(self.beliefs, winner, loser, 1)

    @lean_kernel
    def recommend(self) -> int:
        """The empirical Copeland winner since the latest restart."""
        return self.beliefs.leader(self.rng)


@lean_kernel
def _is_between(streak: Integers, pair: Pair) -> bool:
    return streak[2] > 0 and (pair == (streak[0], streak[1]) or pair == (streak[1], streak[0]))


@lean_kernel
def _change_streak(
    streak: Integers, waiting: NDArray[np.int32], winner: int, loser: int, surprise: bool
) -> None:
    """If a pair has a streak, or is about to, let the present one wait and take up that."""
    underdog, favourite = (loser, winner) if waiting[loser, winner, 0] else (winner, loser)
    if surprise or waiting[underdog, favourite, 0]:
        for side in range(2):
            waiting[streak[0], streak[1], side] += streak[2 + side]
            streak[2 + side] = waiting[underdog, favourite, side]
            waiting[underdog, favourite, side] = 0
        streak[0], streak[1] = underdog, favourite


@lean_kernel
def _forget(beliefs: Beliefs, waiting: NDArray[np.int32]) -> None:
    Scoreboard(beliefs.wins, beliefs.records).clear()
    for arm in range(len(beliefs.wins)):
        for other in range(len(beliefs.wins)):
            beliefs.chances[arm, other], beliefs.evidence[arm, other] = 0.5, -1
            if len(waiting):
                waiting[arm, other, 0] = waiting[arm, other, 1] = 0


@lean_kernel
def _close(streak: Integers, beliefs: Beliefs) -> None:
    """Add a streak's duels to the beliefs."""
    for side in range(2):
        for _ in range(streak[2 + side]):
            record(beliefs, streak[side], streak[1 - side], 1)
        streak[2 + side] = 0


class TrackingDts(DuelAgent):
    """The agent to start with when preferences may change. It is told only K and the horizon.

    Args:
        vigilance: Scales the rate of probes. More finds changes sooner, and costs more without.
    """

    def __init__(
        self, problem: DuelProblem, seed: int | None = None, *, vigilance: float = 1.0
    ) -> None:
        algorithm = TrackingAlgorithm(
            vigilance=checks.positive("vigilance", vigilance) * 0.6 * math.sqrt(problem.arms),
            patience=problem.horizon / 10,
            threshold=max(math.log(problem.horizon), 8) / 2,
            beliefs=Beliefs.uniform(problem.arms),
            streak=np.zeros(4, np.int64),
            restarts=np.zeros(2, np.int64),
            rng=agent_stream(seed),
            waiting=np.zeros((problem.arms, problem.arms, 2), np.int32),
            unasked=np.zeros(3, np.int64),
        )
        super().__init__(problem, algorithm)

    @property
    def restarts(self) -> int:
        """How many changes it has found."""
        return int(self.algorithm.restarts[0])
