"""Functions of earlier releases that the package itself no longer calls."""

import math
from collections.abc import Callable
from pkgutil import resolve_name

import numpy as np

Rounds = Callable[[object, int, object, int, int, float], tuple[int, float, float]]


def stepper(stack: object) -> Callable[..., int]:
    """The kernel that steps a stack of worlds."""
    return resolve_name("counterplay.envs.vector.stacks:step_copies")


def compiled_rounds(learner: object, world: object) -> Rounds:
    """A loop that returns the rounds completed, the regret, and any reward refused, or else NaN."""
    limits = resolve_name("counterplay.kernels.limits")
    play_rounds = resolve_name("counterplay.play.loops:play_rounds")
    silent = resolve_name("counterplay.agents.recommenders:Silent")()

    def rounds(
        learner: object, seen: int, world: object, played: int, count: int, regret: float
    ) -> tuple[int, float, float]:
        actions = rewards = limits.Unlimited()
        if hasattr(learner, "low") and hasattr(learner, "high"):
            rewards = limits.Interval(learner.low, learner.high)
        stops, rows = np.array([count]), np.zeros((1, 2))
        done, regret, _, refused = play_rounds(
            learner, world, actions, rewards, silent, seen, played, stops, regret, rows
        )
        return done, regret, math.nan if refused is None else refused

    return rounds
