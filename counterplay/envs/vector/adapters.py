"""What a vector environment must know of an environment: its world, and how to read it."""

from typing import Any

import numpy as np

from counterplay.core.checks import Floats, Integers


class Adapter:
    """Reads a stack of an environment's worlds. An environment names its own as `vector_adapter`.

    Attributes:
        model: The fields that never change, which copies of a fixed instance share.
    """

    model: tuple[str, ...] = ()

    def __init__(self, env: Any) -> None:
        self.env = env

    def world(self) -> Any:
        """The world of the environment, which has just been reset."""
        return self.env.world

    def restart(self, stack: Any, copies: Integers) -> Any:
        """Reset copies without the environment and return what they show, or else return None."""

    def read(self, stack: Any, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards, from `out[regret or feedback, copy]`."""
        raise NotImplementedError

    def _shown(self, stack: Any, t: Integers, feedback: Floats) -> np.ndarray:
        statistics = getattr(self.env, "statistics", None)
        return statistics(stack, t, feedback) if statistics else feedback.copy()


def adapter_for(env: Any) -> Adapter:
    """The reader for an environment."""
    if getattr(env, "vector_adapter", None) is None:
        raise ValueError(f"{type(env).__name__} has no native vector version: no vector_adapter")
    return env.vector_adapter(env)
