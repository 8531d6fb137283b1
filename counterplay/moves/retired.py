"""Functions of earlier releases that the package itself no longer calls."""

import math
from collections.abc import Callable
from pkgutil import resolve_name

Rounds = Callable[[object, int, object, int, int, float], tuple[int, float, float]]


def stepper(stack: object) -> Callable[..., int]:
    """The kernel that steps a stack of worlds."""
    return resolve_name("counterplay.envs.vector.stacks:step_copies")


def compiled_rounds(learner: object, world: object) -> Rounds:
    """A loop that returns the rounds completed, the regret, and any reward refused, or else NaN."""
    limits = resolve_name("counterplay.kernels.limits")
    play_rounds = resolve_name("counterplay.play.loops:play_rounds")

    def rounds(
        learner: object, seen: int, world: object, played: int, count: int, regret: float
    ) -> tuple[int, float, float]:
        actions = rewards = limits.Unlimited()
        if hasattr(learner, "low") and hasattr(learner, "high"):
            rewards = limits.Interval(learner.low, learner.high)
        done, regret, _, refused = play_rounds(
            learner, world, actions, rewards, seen, played, count, regret
        )
        return done, regret, math.nan if refused is None else refused

    return rounds
