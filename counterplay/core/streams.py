"""Random streams: separate ones for each purpose of a seed, and draws from them inside kernels.

Handing a NumPy `Generator` to a kernel costs more than a whole bandit round, so kernels carry
the four words of an SFC64 generator (Doty-Humphrey) in an array and step it themselves.
"""

import math
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.jit import lean_kernel

Words = NDArray[np.uint64]

# The largest seed that an evaluation scores. Training takes its seeds from above it.
MAX_SEED = 2**63 - 1


class Purpose(IntEnum):
    """What a stream is for. Streams of one seed with different purposes are independent."""

    INSTANCE = 0
    NOISE = 1
    AGENT = 2
    TRAINING = 3


def stream(seed: int | None, purpose: Purpose) -> np.random.Generator:
    """The generator for one purpose of a seed. None takes fresh entropy."""
    entropy = None if seed is None else checks.integer("seed", seed)
    sequence = np.random.SeedSequence(entropy, spawn_key=(int(purpose),))
    return np.random.Generator(np.random.SFC64(sequence))


def words(rng: np.random.Generator) -> Words:
    """Draw the state of a new stream for kernels."""
    return rng.integers(2**64, size=4, dtype=np.uint64)


def agent_words(seed: int | None) -> Words:
    """The state of an agent's own stream."""
    return words(stream(seed, Purpose.AGENT))


@lean_kernel
def uniform(rng: Words) -> float:
    """A draw from [0, 1), the one that NumPy's SFC64 makes from the same state."""
    a, b, c, counter = rng[0], rng[1], rng[2], rng[3]
    bits = a + b + counter
    rng[0] = b ^ (b >> np.uint64(11))
    rng[1] = c + (c << np.uint64(3))
    rng[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + bits
    rng[3] = counter + np.uint64(1)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@lean_kernel
def below(rng: Words, size: int) -> int:
    """A draw from 0 to `size` − 1."""
    return int(uniform(rng) * size)


@lean_kernel
def categorical(rng: Words, probabilities: Floats) -> int:
    """An index drawn with the given probabilities. Rounding never selects a zero."""
    rest, last = uniform(rng), 0
    for position in range(len(probabilities)):
        if probabilities[position] > 0:
            last = position
            rest -= probabilities[position]
            if rest < 0:
                break
    return last


@lean_kernel
def argmax(rng: Words, values: NDArray[Any]) -> int:
    """The index of the largest value, with ties broken uniformly at random."""
    best, top, ties = 0, values[0], 1
    for position in range(1, len(values)):
        if values[position] > top:
            best, top, ties = position, values[position], 1
        elif values[position] == top:
            ties += 1
    if ties > 1:
        for _ in range(below(rng, ties)):
            best += 1
            while values[best] != top:
                best += 1
    return best


@lean_kernel
def normal(rng: Words) -> float:
    """A standard normal draw, by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(rng) - 1, 2 * uniform(rng) - 1
        square = x * x + y * y
        if 0 < square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)


@lean_kernel
def gamma(rng: Words, shape: float) -> float:
    """A Gamma(shape ≥ 1) draw, by the method of Marsaglia and Tsang (2000)."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = normal(rng)
        root = 1 + c * x
        if root > 0:
            v, u, square = root * root * root, uniform(rng), x * x
            if u < 1 - 0.0331 * square * square:
                return d * v
            if math.log(u) < square / 2 + d * (1 - v + math.log(v)):
                return d * v


@lean_kernel
def beta(rng: Words, a: float, b: float) -> float:
    """A Beta(a ≥ 1, b ≥ 1) draw."""
    first = gamma(rng, a)
    return first / (first + gamma(rng, b))
