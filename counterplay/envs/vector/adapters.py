"""What a vector environment must know of an environment: its world, and how to read it."""

from typing import Any, Generic, TypeVar

import numpy as np

from counterplay.core.checks import Floats, Integers

Stack = TypeVar("Stack")  # the class of a world, which is also that of a stack of them


class Adapter(Generic[Stack]):
    """Reads a stack of an environment's worlds. An environment names its own as `vector_adapter`.

    Attributes:
        model: The fields that never change, which copies of a fixed instance share.
    """

    model: tuple[str, ...] = ()

    def __init__(self, env: Any) -> None:
        self.env = env

    def world(self) -> Stack:
        """The world of the environment, which has just been reset."""
        return self.env.world

    def restart(self, stack: Stack, copies: Integers) -> np.ndarray | None:
        """Reset copies without the environment and return what they show, or else return None."""

    def read(self, stack: Stack, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards, from `out[regret or feedback, copy]`."""
        raise NotImplementedError

    def _shown(self, stack: Stack, t: Integers, feedback: Floats) -> np.ndarray:
        statistics = getattr(self.env, "statistics", None)
        return statistics(stack, t, feedback) if statistics else feedback.copy()


def adapter_for(env: object) -> Adapter:
    """The reader for an environment."""
    if (adapter_type := getattr(env, "vector_adapter", None)) is None:
        raise ValueError(f"{type(env).__name__} has no native vector version: no vector_adapter")
    return adapter_type(env)
