"""Training a Stable-Baselines3 model on seeds that it will not be scored on."""

import copy
import gc
import inspect
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import gymnasium
from gymnasium import spaces

from counterplay.agents.torch_support import draw_seed, require, seeded
from counterplay.core import checks
from counterplay.core.policies import is_trained
from counterplay.core.streams import MAX_SEED, Purpose, stream
from counterplay.play.saved import ALGORITHMS
from counterplay.play.trained import PLAY_OPTIONS, Choices, binned, box_for

_CONTINUOUS = ("DDPG", "SAC", "TD3")

# With more entries than this, a MultiDiscrete action is trained as a Box.
_WIDE = 16


class _TrainingSeeds(gymnasium.Wrapper):
    """Moves every seed above `MAX_SEED`, where no evaluation can meet it."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self.env.reset(seed=None if seed is None else MAX_SEED + 1 + seed, options=options)


def train(
    algorithm: str,
    env: gymnasium.Env,
    seed: int | None,
    /,
    train_steps: int = 50_000,
    **options: Any,
) -> Any:
    """Train a model on a copy of `env`. Other options go to the algorithm's constructor."""
    steps = checks.integer("train_steps", train_steps)
    checks.choice("Stable-Baselines3 algorithm", algorithm, ALGORITHMS)
    constructor = getattr(require("stable_baselines3"), algorithm)
    known = set(inspect.signature(constructor).parameters) - {"env", "seed", "_init_setup_model"}
    checks.arguments(algorithm, options, sorted(known | {"train_steps", "load", *PLAY_OPTIONS}))
    if not isinstance(env, gymnasium.Env):
        raise ValueError(
            "training needs a Gymnasium environment, such as a SingleSeat of the game, "
            f"got {checks.shown(env)}"
        )
    env = _TrainingSeeds(_copy(env))
    if isinstance(space := env.action_space, Choices) and _needs_box(algorithm, space):
        env = gymnasium.wrappers.TransformAction(env, partial(binned, space=space), box_for(space))
    policy = "MultiInputPolicy" if isinstance(env.observation_space, spaces.Dict) else "MlpPolicy"
    own_seed = draw_seed(stream(seed, Purpose.TRAINING))
    with seeded(own_seed):
        try:
            settings = {"policy": policy, "device": "cpu"} | options
            model = constructor(env=env, seed=own_seed, **settings)
        except Exception as error:  # a bad space or setting shows as almost any error
            raise ValueError(f"{algorithm} cannot be built: {error}") from error
        return model.learn(steps) if steps else model


def _needs_box(algorithm: str, space: Choices) -> bool:
    wide = isinstance(space, spaces.MultiDiscrete) and space.nvec.size > _WIDE
    return wide or len(space.shape) > 1 or algorithm in _CONTINUOUS


def _copy(env: gymnasium.Env) -> gymnasium.Env:
    """A copy that shares the trained models inside: after training, torch cannot copy them."""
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
