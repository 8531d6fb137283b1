"""ANACONDA's replay schedule, drawn round by round, and its nested replays as a stack."""

import math
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, uniform

_NEVER = 2**62


class Replays(NamedTuple):
    """The calls of CondaLet that will yet be resumed. The root, at 0, lasts for the episode.

    Above the root each is shorter than the one beneath, so there is at most one of each length.
    """

    lengths: Integers  # the durations m, longest first
    weights: Floats  # rate / √m
    total: float  # the sum of the weights
    starts: Integers  # [level], t₀; that of the root is t_ℓ
    ends: Integers  # [level], t₀ + m₀, the last round
    top: Integers  # [1], the level that is running

    @classmethod
    def root(cls, horizon: int, rate: float) -> "Replays":
        """The first episode, with replays of 2, 4, …, 2^⌈log₂ T⌉ rounds."""
        lengths = 2 ** np.arange(max((horizon - 1).bit_length(), 1), 0, -1)
        weights, levels = rate / np.sqrt(lengths), len(lengths) + 1
        starts, ends = np.zeros(levels, np.int64), np.full(levels, _NEVER)
        return cls(lengths, weights, float(weights.sum()), starts, ends, np.zeros(1, np.int64))


@lean_kernel
def scheduled(replays: Replays, age: int, rng: KernelStream) -> int:
    """The longest m with B[s, m] = 1, or 0, where s − t_ℓ = `age`. One draw decides them all."""
    draw, root, none = uniform(rng), math.sqrt(age), 1.0
    if draw * root < replays.total:  # otherwise the union bound has ruled out every m
        for n in range(len(replays.lengths)):
            none *= 1 - replays.weights[n] / root
            if draw < 1 - none:
                return replays.lengths[n]
    return 0


@lean_kernel
def advance(replays: Replays, t: int, length: int) -> None:
    """Begin a replay of `length` in round `t`, unless that is 0, and drop those it outlasts."""
    top = replays.top[0]
    while replays.ends[top] < t + length + (length > 0):
        top -= 1
    if length:
        top += 1
        replays.starts[top], replays.ends[top] = t, t + length
    replays.top[0] = top
