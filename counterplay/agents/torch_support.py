"""Using torch and Stable-Baselines3 reproducibly. Importing this module loads neither."""

import importlib
import random
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import numpy as np

_TITLES = {"stable_baselines3": "Stable-Baselines3", "torch": "PyTorch"}


def require(module: str = "torch") -> ModuleType:
    """Import `torch` or `stable_baselines3`, or say in one line how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ValueError(
            f"{_TITLES[module]} is not installed: install counterplay with its sb3 extra"
        ) from None


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then run in one order, however many runs share the machine."""
    torch = require()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Run on one thread from a seed below 2³², and leave the global generators as they were.

    Those are torch's on the CPU, and NumPy's and Python's, which Stable-Baselines3 uses too.
    """
    generator = require().default_generator
    states = generator.get_state(), np.random.get_state(), random.getstate()
    try:
        generator.manual_seed(seed)
        np.random.seed(seed)
        random.seed(seed)
        with one_thread():
            yield
    finally:
        generator.set_state(states[0])
        np.random.set_state(states[1])
        random.setstate(states[2])


def draw_seed(rng: np.random.Generator) -> int:
    """A seed that `seeded`, Stable-Baselines3 and Gymnasium all accept."""
    return int(rng.integers(2**31))
