"""ANACONDA's replay schedule, drawn round by round, and its nested replays as a stack."""

import math
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, uniform

_NEVER = 2**62


class Replays(NamedTuple):
    """The replay schedule's distribution, and the calls of CondaLet that will yet be resumed.

    The root call, at level 0, lasts for the episode. Above it each call is shorter than the one
    beneath, so there is at most one of each duration.
    """

    durations: Integers  # m, longest first
    weights: Floats  # [duration], replay_rate / √m: the chance of B[s, m] = 1, times √(s − t_ℓ)
    total_weight: float
    starts: Integers  # [level], t₀; that of the root is t_ℓ
    ends: Integers  # [level], t₀ + m₀, the last round
    top: Integers  # [1], the level that is running

    @classmethod
    def root(cls, horizon: int, replay_rate: float) -> "Replays":
        """The first episode, with replays of 2, 4, …, 2^⌈log₂ T⌉ rounds."""
        durations = 2 ** np.arange(max((horizon - 1).bit_length(), 1), 0, -1)
        weights, levels = replay_rate / np.sqrt(durations), len(durations) + 1
        starts, ends = np.zeros(levels, np.int64), np.full(levels, _NEVER)
        return cls(durations, weights, float(weights.sum()), starts, ends, np.zeros(1, np.int64))

    @lean_kernel
    def episode_start(self) -> int:
        """The first round of the root call."""
        return self.starts[0]

    @lean_kernel
    def running_start(self) -> int:
        """The first round of the call that is running."""
        return self.starts[self.top[0]]

    @lean_kernel
    def call_root(self, episode_start: int) -> None:
        """Leave a new root as the only call."""
        self.top[0], self.starts[0] = 0, episode_start

    @lean_kernel
    def call(self, t: int, duration: int) -> None:
        """Push CondaLet(t, duration), in place of the calls that will be over when it returns."""
        self.return_from_finished(t + duration + 1)
        level = self.top[0] + 1
        self.top[0], self.starts[level], self.ends[level] = level, t, t + duration

    @lean_kernel
    def return_from_finished(self, t: int) -> None:
        """Pop the calls whose last round is before `t`."""
        while self.ends[self.top[0]] < t:
            self.top[0] -= 1


@lean_kernel
def longest_scheduled(replays: Replays, age: int, rng: KernelStream) -> int:
    """Lines 6 and 7 of Algorithm 10, for the round s = t_ℓ + `age`.

    Returns the longest m with B[s, m] = 1, or 0 if there is none. One draw decides them all.
    """
    draw, root_age, chance_of_none = uniform(rng), math.sqrt(age), 1.0
    if draw * root_age < replays.total_weight:  # otherwise the union bound has ruled out every m
        for n in range(len(replays.durations)):
            chance_of_none *= 1 - replays.weights[n] / root_age
            if draw < 1 - chance_of_none:
                return replays.durations[n]
    return 0
