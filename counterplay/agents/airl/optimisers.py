"""Policy optimisers by name."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from counterplay.agents.airl.exact import ExactPlanner
from counterplay.agents.airl.interfaces import Evaluator, Optimiser
from counterplay.agents.airl.maze_planner import MazePlanner
from counterplay.agents.airl.ppo import PPOOptimiser
from counterplay.agents.torch_support import require
from counterplay.core import checks
from counterplay.core.design.simulators import SimulatorFamily

OPTIMISERS: dict[str, Callable[[], Optimiser]] = {
    "exact": ExactPlanner,
    "planner": MazePlanner,
    "ppo": PPOOptimiser,
}

Given = TypeVar("Given", bound=Evaluator)


def read_optimiser(optimiser: str | Given, needs: str) -> Optimiser | Given:
    """An optimiser with the method `needs`, from its name or as it was given."""
    if isinstance(optimiser, str):
        if optimiser == "ppo":
            require("stable_baselines3")
        return OPTIMISERS[checks.choice("optimiser", optimiser, OPTIMISERS)]()
    if isinstance(optimiser, type) or not callable(getattr(optimiser, needs, None)):
        raise ValueError(
            f"optimiser must be 'exact', 'planner', 'ppo' or an object with the method {needs}, "
            f"got {checks.shown(optimiser)}"
        )
    return optimiser


def optimiser_for(
    family: SimulatorFamily, horizon: int, optimiser: Any, needs: str = "new_policy"
) -> Any:
    """The family's own optimiser, or else one by name, by the options of PPO, or as given."""
    optimiser = family.optimiser if optimiser is None else optimiser
    if isinstance(optimiser, Mapping) or optimiser == "ppo":
        own = optimiser if isinstance(optimiser, Mapping) else {}
        return PPOOptimiser(**{**family.training, "horizon": horizon, **own})
    if isinstance(optimiser, str):
        checks.choice("optimiser", optimiser, dict.fromkeys([family.optimiser, "ppo"]))
    return read_optimiser(optimiser, needs)
