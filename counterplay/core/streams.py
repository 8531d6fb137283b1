"""Random streams: separate ones for each purpose of a seed."""

from enum import IntEnum

import numpy as np

from counterplay.core import checks
from counterplay.kernels.draws import KernelStream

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


def kernel_stream(rng: np.random.Generator) -> KernelStream:
    """A new stream for kernels, seeded from a generator."""
    return rng.integers(2**64, size=4, dtype=np.uint64)


def agent_stream(seed: int | None) -> KernelStream:
    """An agent's own stream for kernels, independent of its environment's."""
    return kernel_stream(stream(seed, Purpose.AGENT))
