"""Training a Stable-Baselines3 model on seeds that it will not be scored on."""

import copy
import inspect
from functools import partial
from typing import Any

import gymnasium
from gymnasium import spaces

from counterplay.agents.torch_support import draw_seed, one_thread, require
from counterplay.core import checks
from counterplay.core.streams import MAX_SEED, Purpose, stream
from counterplay.play.trained import binned

ALGORITHMS = ("A2C", "DDPG", "DQN", "PPO", "SAC", "TD3")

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
    checks.arguments(algorithm, options, sorted(known | {"train_steps"}))
    env = _TrainingSeeds(copy.deepcopy(env))
    if isinstance(env.action_space, spaces.MultiDiscrete) and len(env.action_space) > _WIDE:
        box = spaces.Box(-1, 1, env.action_space.shape)
        env = gymnasium.wrappers.TransformAction(env, partial(binned, space=env.action_space), box)
    own_seed = draw_seed(stream(seed, Purpose.TRAINING))
    with one_thread():
        try:
            model = constructor(env=env, seed=own_seed, **{"policy": "MlpPolicy"} | options)
        except Exception as error:  # a bad space or setting shows as almost any error
            raise ValueError(f"{algorithm} cannot be built: {error}") from error
        return model.learn(steps) if steps else model
