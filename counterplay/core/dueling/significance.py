"""Significant switches of the Condorcet winner, without a scan of all intervals.

With S(s) an arm's regret before round s, it becomes unsafe in the first round s₂ for which some
s₁ < s₂ has S(s₂ + 1) ≥ S(s₁) + √(K(s₂ − s₁)). The right side is concave in s₁ while the gaps are
constant, so only the first round of a run is worth keeping as a start. Once an older start gives
the lower right side it does so for ever. The useful starts therefore form a stack, each on top
until the one beneath overtakes it, and a run costs O(1) on average.
"""

import math

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.kernels.compiling import kernel, lean_kernel

_ROUND, _REGRET, _OVERTAKEN = range(3)  # the columns of a stack of starts


class SignificantSwitches:
    """Counts the switches ν₁, ν₂, … of a schedule that is fed to it in order."""

    def __init__(self, horizon: int) -> None:
        self.horizon, self.count, self.t = horizon, 0, 0
        self.watches: list[_Watch] = []

    def feed(self, gaps: Floats, ends: Integers) -> None:
        """Take runs of constant `gaps[run, arm]`, δ(a*, arm), each up to the round `ends[run]`."""
        by_arm = np.ascontiguousarray(gaps.T)
        while self.t < ends[-1]:
            self.watches = self.watches or [_Watch(len(by_arm)) for _ in by_arm]
            run = np.searchsorted(ends, self.t, side="right")
            unsafe = [
                watch.feed(own[run:], ends[run:], self.t)
                for watch, own in zip(self.watches, by_arm, strict=True)
            ]
            if min(unsafe) < 0:
                self.t = int(ends[-1])
            else:
                self.t, self.watches = max(unsafe) + 1, []
                self.count += self.t < self.horizon - 1  # the last round is not in [ν, T)


class _Watch:
    """One arm since the latest significant switch."""

    def __init__(self, arms: int) -> None:
        self.arms, self.unsafe, self.regret = arms, -1, 0.0
        self.starts, self.size = np.empty((0, 3)), 0

    def feed(self, gaps: Floats, ends: Integers, t: int) -> int:
        """The round in which the arm became unsafe, or −1."""
        if self.unsafe < 0:
            if self.size + len(gaps) > len(self.starts):
                kept, self.starts = self.starts, np.empty((2 * (self.size + len(gaps)), 3))
                self.starts[: self.size] = kept[: self.size]
            self.unsafe, self.regret, self.size = _watch(
                gaps, ends, t, self.regret, self.starts, self.size, self.arms
            )
        return self.unsafe


@kernel
def _watch(
    gaps: Floats, ends: Integers, t: int, regret: float, starts: Floats, size: int, arms: int
) -> tuple[int, float, int]:
    """Follow runs from round `t`. Return the first unsafe round or −1, the regret and the size."""
    for run in range(len(gaps)):
        gap, last = gaps[run], ends[run] - 1
        size = _best(starts, size, t)
        if size and _unsafe(starts, size - 1, size, t, regret + gap, arms):
            return t, regret, size
        size = _push(starts, size, t, regret, arms)
        if last > t:
            best = _best(starts, size, last)
            if _unsafe(starts, best - 1, best, last, regret + gap * (last + 1 - t), arms):
                safe = t  # the excess is convex in s₂, so it changes sign once
                while last - safe > 1:
                    middle = (safe + last) // 2
                    if _unsafe(starts, 0, size, middle, regret + gap * (middle + 1 - t), arms):
                        last = middle
                    else:
                        safe = middle
                return last, regret, size
        regret += gap * (last + 1 - t)
        t = last + 1
    return -1, regret, size


@lean_kernel
def _unsafe(starts: Floats, low: int, high: int, t: int, regret: float, arms: int) -> bool:
    """Whether one of `starts[low:high]` begins a severe interval that ends in round `t`."""
    for n in range(low, high):
        if (regret - starts[n, _REGRET]) ** 2 >= arms * (t - starts[n, _ROUND]):
            return True
    return False


@lean_kernel
def _best(starts: Floats, size: int, t: int) -> int:
    """The size of the stack without the starts that are overtaken by round `t`."""
    while size > 1 and starts[size - 1, _OVERTAKEN] <= t:
        size -= 1
    return size


@lean_kernel
def _push(starts: Floats, size: int, t: int, regret: float, arms: int) -> int:
    """Add the start `t`, in place of those that it beats until they are overtaken."""
    overtaken = math.inf
    while size:
        rounds, rise = t - starts[size - 1, _ROUND], regret - starts[size - 1, _REGRET]
        # Solve √(K(s − t + rounds)) − √(K(s − t)) = rise for s.
        root = max(arms * rounds - rise**2, 0) / (2 * rise) if rise > 0 else math.inf
        overtaken = t + root**2 / arms
        if overtaken < starts[size - 1, _OVERTAKEN]:
            break
        size, overtaken = size - 1, math.inf
    starts[size, _ROUND], starts[size, _REGRET], starts[size, _OVERTAKEN] = t, regret, overtaken
    return size + 1
