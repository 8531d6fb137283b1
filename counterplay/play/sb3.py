"""Training a model of Stable-Baselines3 or sb3-contrib."""

import inspect
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformAction, TransformObservation

from counterplay.agents import masks
from counterplay.agents.torch_support import draw_seed, require, seeded
from counterplay.core import checks
from counterplay.core.streams import Purpose, stream
from counterplay.play.codings import Coding, action_codings, observation_coding, unchanged
from counterplay.play.layers import mask_method
from counterplay.play.saved import constructor_of
from counterplay.play.taps import taps_in
from counterplay.play.trained import PLAY_OPTIONS

_CONTINUOUS = ("CrossQ", "DDPG", "SAC", "TD3", "TQC")

# With more entries than this, a MultiDiscrete action is trained as a Box.
_WIDE = 16


class _Masked(gymnasium.Wrapper):
    """Offers the environment's action mask, wherever that is, as sb3-contrib asks for it."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self._method, self._taps = mask_method(env), taps_in(env)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._shown = self.env.reset(seed=seed, options=options)
        return self._shown

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self._shown = outcome[0], outcome[4]
        return outcome

    def action_masks(self) -> np.ndarray:
        mask = masks.legal_actions(*self._shown, self._method)
        for tap in self._taps if mask is None else ():  # a wrapper may have flattened it
            mask = masks.legal_actions(tap.true_observation(None), {})
        return masks.flat(mask, self.action_space)


def train(
    algorithm: str,
    env: gymnasium.Env,
    seed: int | None,
    /,
    train_steps: int = 50_000,
    **options: Any,
) -> Any:
    """Train a model on `env`. Other options go to the algorithm's constructor."""
    steps, constructor = checks.integer("train_steps", train_steps), constructor_of(algorithm)
    known = set(inspect.signature(constructor).parameters) - {"env", "seed", "_init_setup_model"}
    known |= {"train_steps", "load", "network_view", *PLAY_OPTIONS}
    checks.arguments(algorithm, options, sorted(known))
    if isinstance(buffer := options.get("replay_buffer_class"), str):
        name = checks.choice("replay_buffer_class", buffer, ["HerReplayBuffer"])
        options["replay_buffer_class"] = getattr(require("stable_baselines3"), name)
    env = _Masked(env) if algorithm == "MaskablePPO" else env
    acts, sees = _actions(algorithm, env.action_space), observation_coding(env.observation_space)
    if acts.convert is not unchanged:
        env = TransformAction(env, acts.convert, acts.space)
    if sees.convert is not unchanged:
        env = TransformObservation(env, sees.convert, sees.space)
    policy = "MultiInput" if isinstance(env.observation_space, spaces.Dict) else "Mlp"
    policy = "Cnn" if _is_picture(env.observation_space) and algorithm != "ARS" else policy
    policy += "LstmPolicy" if algorithm == "RecurrentPPO" else "Policy"
    own_seed = draw_seed(stream(seed, Purpose.TRAINING))
    with seeded(own_seed):
        try:
            settings = {"policy": policy, "device": "cpu"} | options
            model = constructor(env=env, seed=own_seed, **settings)
        except Exception as error:  # a bad space or setting shows as almost any error
            raise ValueError(f"{algorithm} cannot be built: {error}") from error
        return model.learn(steps) if steps else model


def _is_picture(space: gymnasium.Space) -> bool:
    """Whether it is an RGB image that is large enough for the Nature CNN."""
    shape = space.shape or ()
    is_rgb = len(shape) == 3 and shape[2] == 3 and min(shape[:2]) >= 36
    return is_rgb and space == spaces.Box(0, 255, shape, np.uint8)


def _actions(algorithm: str, space: gymnasium.Space) -> Coding:
    is_wide = isinstance(space, spaces.MultiDiscrete) and space.nvec.size > _WIDE
    is_hard = (is_wide or len(space.shape or ()) > 1) and algorithm != "MaskablePPO"
    return action_codings(space)[-1 if is_hard or algorithm in (*_CONTINUOUS, "ARS") else 0]
