"""Random draws inside kernels.

Handing a NumPy `Generator` to a kernel costs more than a whole bandit round. So kernels carry a
`KernelStream`, the state of an SFC64 generator (Doty-Humphrey) as four integers, and step it
themselves.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay.kernels.arrays import Floats
from counterplay.kernels.compiling import lean_kernel

KernelStream = NDArray[np.uint64]


@lean_kernel
def uniform(rng: KernelStream) -> float:
    """A draw from [0, 1), the one that NumPy's SFC64 makes from the same state."""
    a, b, c, counter = rng[0], rng[1], rng[2], rng[3]
    bits = a + b + counter
    rng[0] = b ^ (b >> np.uint64(11))
    rng[1] = c + (c << np.uint64(3))
    rng[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + bits
    rng[3] = counter + np.uint64(1)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@lean_kernel
def saved(rng: KernelStream) -> tuple[np.uint64, ...]:
    """The stream's state, so that draws can be taken back."""
    return rng[0], rng[1], rng[2], rng[3]


@lean_kernel
def restore(rng: KernelStream, state: tuple[np.uint64, ...]) -> None:
    """Take back every draw since the state was `saved`."""
    rng[0], rng[1], rng[2], rng[3] = state


@lean_kernel
def below(rng: KernelStream, size: int) -> int:
    """A draw from 0 to `size` − 1."""
    return int(uniform(rng) * size)


@lean_kernel
def categorical(rng: KernelStream, probabilities: Floats) -> int:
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
def argmax(rng: KernelStream, values: NDArray[Any]) -> int:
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
def normal(rng: KernelStream) -> float:
    """A standard normal draw, by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(rng) - 1, 2 * uniform(rng) - 1
        square = x * x + y * y
        if 0 < square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)


@lean_kernel
def gamma(rng: KernelStream, shape: float) -> float:
    """A Gamma(shape) draw. NaN unless the shape is positive."""
    return _gamma_from_one(rng, shape) if shape >= 1 else math.exp(_log_gamma(rng, shape))


@lean_kernel
def _log_gamma(rng: KernelStream, shape: float) -> float:
    """The logarithm of a draw, which for a small shape is all that a float can hold."""
    if not 0 < shape < math.inf:
        return math.nan
    return math.log(_gamma_from_one(rng, shape + 1)) + math.log(1 - uniform(rng)) / shape


@lean_kernel
def _gamma_from_one(rng: KernelStream, shape: float) -> float:
    """For a shape of at least 1, by the method of Marsaglia and Tsang (2000)."""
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
def beta(rng: KernelStream, a: float, b: float) -> float:
    """A Beta(a, b) draw. NaN unless both are positive."""
    if a >= 1 and b >= 1:
        first = _gamma_from_one(rng, a)
        return first / (first + _gamma_from_one(rng, b))
    return 1 / (1 + np.exp(_log_gamma(rng, b) - _log_gamma(rng, a)))
