"""Any dueling algorithm, started again whenever a pair's chance of winning is seen to change.

Kolpaczki, Bengs and Hüllermeier, "Non-Stationary Dueling Bandits", 2022: Monitored Dueling Bandits.
The default window, threshold and share of monitoring are those of the authors' code.
"""

import copy
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.agents.base import AgentFactory
from counterplay.agents.dueling.base import DuelAgent, Pair, ScheduledDuels, shuffled_pairs
from counterplay.agents.dueling.scoreboard import Scoreboard
from counterplay.agents.nesting import inner_agent
from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.dueling.problems import DuelProblem
from counterplay.core.streams import Purpose, kernel_stream, stream
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream
from counterplay.kernels.methods import Algorithm
from counterplay.kernels.stacks import overwrite

_ELAPSED, _INNER, _RESTARTS = range(3)


class MonitoredAlgorithm(NamedTuple):
    """The state of `MonitoredDuels`. Each period opens with one duel of every pair."""

    inner: Algorithm
    fresh: Algorithm  # as `inner` was at first
    period: int
    threshold: float  # b
    pairs: Integers  # [place, 2]
    windows: NDArray[np.int8]  # [place, w], rings of the pairs' latest outcomes
    shifts: Integers  # [place], the sum of a window's newer half less that of its older
    counters: Integers  # [3]: the rounds since a restart, those of `inner` too, and the restarts
    board: Scoreboard
    rng: KernelStream

    @lean_kernel
    def act(self, t: int) -> Pair:
        """A monitored pair, or the inner algorithm's."""
        place = self.counters[_ELAPSED] % self.period
        if place < len(self.pairs):
            return self.pairs[place, 0], self.pairs[place, 1]
        first, second = self.inner.act(self.counters[_INNER])
        return np.int64(first), np.int64(second)  # type: ignore[return-value]

    @lean_kernel
    def observe(self, t: int, pair: Pair, outcome: int) -> None:
        """Pass the outcome on, or slide the pair's window and compare its halves."""
        counters, width = self.counters, self.windows.shape[1]
        seen, place = divmod(counters[_ELAPSED], self.period)
        counters[_ELAPSED] += 1
        self.board.add(pair[1 - outcome], pair[outcome], 1)
        if place >= len(self.pairs):
            self.inner.observe(counters[_INNER], pair, outcome)
            counters[_INNER] += 1
            return
        window, shift = self.windows[place], outcome + (self.shifts[place] if seen else 0)
        shift -= 2 * window[(seen - width // 2) % width] if seen >= width // 2 else 0
        shift += window[seen % width] if seen >= width else 0
        window[seen % width], self.shifts[place] = outcome, shift
        if seen + 1 >= width and abs(shift) > self.threshold:
            overwrite(self.inner, self.fresh)
            self.board.clear()
            counters[_ELAPSED], counters[_INNER] = 0, 0
            counters[_RESTARTS] += 1

    @lean_kernel
    def recommend(self) -> int:
        """The empirical Copeland winner since the latest restart."""
        return self.board.leader(self.rng)


class MonitoredDuels(ScheduledDuels):
    """MDB, for preferences that switch. Its defaults need phases of some K² · `window` rounds.

    Args:
        agent, options: The name or the class of any compiled dueling agent, and its arguments.
        switches: How often the preferences switch. There are M = `switches` + 1 phases.
        change: δ, the least by which some pair's chance changes at a switch.
        window: w, by default 8C / δ², where C = ln((4T + 2) √T / (K √M)). It is made even.
        threshold: b, by default √(wC / 2).
        monitoring: γ, the share of rounds that monitor: by default (K − 1) √(Mw / 4T), up to 1/2.
    """

    def __init__(
        self,
        problem: DuelProblem,
        seed: int | None = None,
        *,
        agent: str | AgentFactory = "rucb",
        options: Mapping[str, object] | None = None,
        switches: int = 4,
        change: float = 0.3,
        window: int | None = None,
        threshold: float | None = None,
        monitoring: float | None = None,
    ) -> None:
        arms, horizon, rng = problem.arms, problem.horizon, stream(seed, Purpose.AGENT)
        phases = checks.integer("switches", switches, 0, 10**12) + 1
        level = max(math.log((4 * horizon + 2) * math.sqrt(horizon / phases) / arms), 1)
        tuned = math.ceil(8 * level / checks.number("change", change, 1e-6, 1) ** 2)
        window = tuned if window is None else checks.integer("window", window, 1)
        window, pairs = window + window % 2, shuffled_pairs(arms, rng)
        checks.at_most("window × pairs", window * len(pairs), checks.MAX_BYTES, arms=arms)
        if threshold is None:
            threshold = math.sqrt(window * level / 2)
        if monitoring is None:
            monitoring = min((arms - 1) * math.sqrt(phases * window / horizon) / 2, 0.5)
        own = int(rng.integers(2**63))
        inner = inner_agent(("agent", "options"), agent, options, DuelAgent, problem, own).algorithm
        algorithm = MonitoredAlgorithm(
            inner=inner,
            fresh=copy.deepcopy(inner),
            period=int(len(pairs) / checks.number("monitoring", monitoring, 1e-9, 1)),
            threshold=checks.number("threshold", threshold, 0),
            pairs=pairs,
            windows=np.zeros((len(pairs), window), np.int8),
            shifts=np.zeros(len(pairs), np.int64),
            counters=np.zeros(3, np.int64),
            board=Scoreboard.empty(arms),
            rng=kernel_stream(rng),
        )
        super().__init__(problem, algorithm)

    @property
    def restarts(self) -> int:
        """How many changes it has found."""
        return int(self.algorithm.counters[_RESTARTS])
