"""The environment on which a model trains, apart from the one on which it is scored."""

import copy
import gc
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any

import gymnasium
from gymnasium.wrappers import NormalizeObservation

from counterplay.core import checks
from counterplay.core.policies import is_trained
from counterplay.core.streams import MAX_SEED
from counterplay.play.layers import layers
from counterplay.play.seat_wrappers import wrap_view
from counterplay.play.taps import taps_in
from counterplay.play.wrapped import Recipe


class Training(gymnasium.Wrapper):
    """Moves every seed above those that are scored, and pays the objective.

    Wrappers see no hidden reward in training either, so the observations are those of evaluation.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        taps = taps_in(env)
        self._tap = taps[-1] if taps and taps[-1].hides(None) else None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Start an episode."""
        return self.env.reset(seed=None if seed is None else MAX_SEED + 1 + seed, options=options)

    def step(self, action: Any) -> Any:
        """Take an action."""
        observation, reward, *rest = self.env.step(action)
        return observation, self._tap.take_reward(None) if self._tap else reward, *rest


def with_wrappers(env: gymnasium.Env, wrappers: Sequence[Recipe]) -> gymnasium.Env:
    """Under an agent's own wrappers, if it has any."""
    return wrap_view(env, wrappers) if wrappers else env


def keep_statistics(trained_on: gymnasium.Env, *scored_on: Any) -> None:
    """Give each `NormalizeObservation` the statistics that its twin gathered, and freeze both."""
    for env in trained_on, *scored_on:
        for source, twin in zip(_normalisers(trained_on), _normalisers(env), strict=False):
            twin.obs_rms, twin.update_running_mean = source.obs_rms, False


def copy_of(env: object) -> gymnasium.Env:
    """A copy that shares the trained models inside: after training, torch cannot copy them."""
    if not isinstance(env, gymnasium.Env):
        raise ValueError(
            "training needs a Gymnasium environment, such as a SingleSeat of the game, "
            f"got {checks.shown(env)}"
        )
    found: dict[int, Any] = {}
    models: dict[int, Any] = {}
    waiting: list[object] = [env]
    while waiting:
        part = waiting.pop()
        if id(part) not in found and not isinstance(part, type | ModuleType | FunctionType):
            found[id(part)] = part
            if hasattr(type(part), "predict") and is_trained(part):
                models[id(part)] = part
            else:
                waiting += gc.get_referents(part)
    try:
        return copy.deepcopy(env, models)
    except TypeError as error:
        raise ValueError(f"it trains on a copy of env, which cannot be copied: {error}") from error


def _normalisers(env: Any) -> list[NormalizeObservation]:
    return [layer for layer in layers(env) if isinstance(layer, NormalizeObservation)]
