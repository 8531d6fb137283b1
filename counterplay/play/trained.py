"""A trained policy as an agent."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import ArrayLike

from counterplay.agents.torch_support import draw_seed, seeded, seeded_without_torch
from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.policies import Model, Policy, PolicyLike, is_model
from counterplay.core.streams import Purpose, stream
from counterplay.play.saved import read_vecnormalize

Choices = spaces.MultiDiscrete | spaces.MultiBinary  # the actions that a Box can stand for

PLAY_OPTIONS = ("deterministic", "vecnormalize")  # what any trained model takes as an agent


def box_for(space: Choices) -> spaces.Box:
    """The actions that `binned` turns into those of a space."""
    return spaces.Box(-1, 1, space.shape, np.float32)


def binned(action: ArrayLike, space: Choices) -> Integers:
    """Cut [−1, 1] into equal bins, one for each choice of each entry. Outliers are clipped."""
    values = checks.array("action", action, space.shape)
    if isinstance(space, spaces.MultiBinary):
        return (values >= 0).astype(space.dtype)
    share = (values.clip(-1, 1) + 1) / 2
    return (np.minimum(share * space.nvec, space.nvec - 1) // 1 + space.start).astype(space.dtype)


@dataclass(frozen=True)
class Sampled:
    """Names a trained model that is to sample its actions, wherever an agent is named."""

    model: Model

    def __post_init__(self) -> None:
        if not is_model(self.model):
            raise ValueError(f"model must have predict(), got {checks.shown(self.model)}")


class TrainedAgent:
    """Plays a function, or a model with SB3's `predict`.

    A model trained through `BoxActions` also plays the environment without that wrapper.

    Args:
        seed: Seeds the sampled actions. The global generators are left as they were.
        deterministic: False samples the model's actions.
        vecnormalize: A `VecNormalize`, or the path of a saved one, whose statistics, frozen, the
            observations go through. False for none. By default the one it was trained under.
    """

    def __init__(
        self,
        model: PolicyLike,
        observation_space: Space,
        action_space: Space,
        seed: int | None = None,
        *,
        deterministic: bool = True,
        vecnormalize: object = None,
    ) -> None:
        self._choices: Choices | None = None
        acts = getattr(model, "action_space", action_space)
        if isinstance(action_space, Choices) and acts == box_for(action_space):
            self._choices = action_space
        elif acts != action_space:
            raise _misfit("action_space", acts, action_space)
        sees = getattr(model, "observation_space", observation_space)
        if sees != observation_space and sees != _channels_first(observation_space):
            raise _misfit("observation_space", sees, observation_space)
        self._policy = Policy(model, vecnormalize=read_vecnormalize(vecnormalize))
        samples = not checks.flag("deterministic", deterministic)
        self._rng = stream(seed, Purpose.AGENT) if samples else None

    @property
    def model(self) -> Any:
        """The trained model."""
        return self._policy.source

    def act(self, observation: object) -> Any:
        """The model's action. A recurrent model keeps its state."""
        if self._rng is None:
            action = self._policy(observation)
        else:
            with _sampling(self.model, self._rng):
                action = self._policy(observation, deterministic=False)
        return action if self._choices is None else binned(action, self._choices)

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        """Learn nothing."""

    def reset(self) -> None:
        """Forget the episode."""
        self._policy.reset()

    def saved(self) -> bytes:
        """The zip of a Stable-Baselines3 model, which plays alike when it is named by its path."""
        if not hasattr(self.model, "save"):
            raise ValueError(f"the model must have save(), got {checks.shown(self.model)}")
        file, raw = io.BytesIO(), self._policy.statistics is None
        self.model.save(file, exclude=["_last_original_obs"] * raw)  # the trace of VecNormalize
        return file.getvalue()


@contextmanager
def _sampling(model: Any, rng: np.random.Generator) -> Iterator[None]:
    """Make all that `predict` draws from follow `rng`, and then put it back."""
    with (seeded if "torch" in sys.modules else seeded_without_torch)(draw_seed(rng)):
        if getattr(model, "use_sde", False):  # its noise is drawn ahead, and kept
            model.policy.reset_noise()
        space = getattr(model, "action_space", None)  # DQN explores by sampling it
        if not isinstance(space, Space):
            yield
            return
        own, space._np_random = space._np_random, rng
        try:
            yield
        finally:
            space._np_random = own


def _channels_first(space: Space) -> Space:
    """The space with its images as Stable-Baselines3 turns them, in training and in `predict`."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict({key: _channels_first(part) for key, part in space.items()})
    if isinstance(space, spaces.Box) and len(space.shape) == 3 and space.dtype == np.uint8:
        low, high = (np.moveaxis(end, 2, 0) for end in (space.low, space.high))
        return spaces.Box(low, high, dtype=np.uint8)
    return space


def _misfit(name: str, found: Space, needed: Space) -> ValueError:
    message = f"its {name} is {_brief(found)}, but the environment's is {_brief(needed)}"
    if name == "observation_space":
        message += (
            "; if it was trained under a wrapper that changes observations, such as "
            "VecFrameStack, give the environment a Gymnasium wrapper that does the same"
        )
    return ValueError(message)


def _brief(space: Space) -> str:
    text = " ".join(str(space).split())
    return text if len(text) <= 60 else f"{type(space).__name__} of shape {space.shape}"
