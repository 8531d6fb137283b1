"""Policy optimisers by name."""

from collections.abc import Callable
from typing import TypeVar

from counterplay import moves
from counterplay.agents.airl.exact import ExactPlanner
from counterplay.agents.airl.interfaces import Evaluator, Optimiser
from counterplay.agents.airl.ppo import PPOOptimiser
from counterplay.core import checks

OPTIMISERS: dict[str, Callable[[], Optimiser]] = {"exact": ExactPlanner, "ppo": PPOOptimiser}

Given = TypeVar("Given", bound=Evaluator)


def read_optimiser(optimiser: str | Given, needs: str) -> Optimiser | Given:
    """An optimiser with the method `needs`, from its name or as it was given."""
    if isinstance(optimiser, str):
        return OPTIMISERS[checks.choice("optimiser", optimiser, OPTIMISERS)]()
    if isinstance(optimiser, type) or not moves.member(optimiser, needs):
        raise ValueError(
            f"optimiser must be 'exact', 'ppo' or an object with the method {needs}, "
            f"got {checks.shown(optimiser)}"
        )
    return optimiser
