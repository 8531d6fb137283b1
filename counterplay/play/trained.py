"""A trained policy as an agent."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.policies import Policy, PolicyLike


def binned(action: ArrayLike, space: spaces.MultiDiscrete) -> Integers:
    """Cut [−1, 1] into equal bins, one for each choice of each entry. Outliers are clipped."""
    share = (checks.array("action", action, space.shape).clip(-1, 1) + 1) / 2
    return np.minimum(share * space.nvec, space.nvec - 1).astype(np.int64)


class TrainedAgent:
    """Plays a function, or the deterministic actions of a model with SB3's `predict`.

    A model trained through `BoxActions` also plays the environment without that wrapper.
    """

    def __init__(self, model: PolicyLike, observation_space: Space, action_space: Space) -> None:
        self.model = model
        self._choices: spaces.MultiDiscrete | None = None
        wanted = {"observation_space": observation_space, "action_space": action_space}
        if isinstance(action_space, spaces.MultiDiscrete):
            box = spaces.Box(-1, 1, action_space.shape)
            if getattr(model, "action_space", None) == box:
                self._choices, wanted["action_space"] = action_space, box
        for name, space in wanted.items():
            if getattr(model, name, space) != space:
                found, needed = (_brief(s) for s in (getattr(model, name), space))
                raise ValueError(f"its {name} is {found}, but the environment's is {needed}")

    @property
    def model(self) -> Any:
        """The trained model."""
        return self._policy.source

    @model.setter
    def model(self, model: PolicyLike) -> None:
        self._policy = Policy(model)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "model" in state:  # as version 0.1.0 pickled it
            state["_policy"] = Policy(state.pop("model"), state.pop("_memory"))
        vars(self).update(state)

    def act(self, observation: object) -> Any:
        """The model's action. A recurrent model keeps its state."""
        action = self._policy(observation)
        return action if self._choices is None else binned(action, self._choices)

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        """Learn nothing."""

    def reset(self) -> None:
        """Forget the episode."""
        self._policy.reset()


def _brief(space: Space) -> str:
    text = " ".join(str(space).split())
    return text if len(text) <= 60 else f"{type(space).__name__} of shape {space.shape}"
