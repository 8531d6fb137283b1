"""A trained policy as an agent."""

from typing import Any

from gymnasium import Space, spaces

from counterplay.wrappers.actions import binned


class TrainedAgent:
    """Plays the deterministic actions of anything with Stable-Baselines3's `predict`.

    A model trained through `BoxActions` also plays the environment without that wrapper.
    """

    def __init__(self, model: Any, observation_space: Space, action_space: Space) -> None:
        self.model, self._memory = model, None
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

    def act(self, observation: Any) -> Any:
        """The model's action. A recurrent model keeps its state."""
        memory: dict[str, Any] = {} if self._memory is None else {"state": self._memory}
        action, self._memory = self.model.predict(observation, deterministic=True, **memory)
        return action if self._choices is None else binned(action, self._choices)

    def observe(self, action: Any, reward: float | None, observation: Any) -> None:
        """Learn nothing."""

    def reset(self) -> None:
        """Forget the episode."""
        self._memory = None


def _brief(space: Space) -> str:
    text = " ".join(str(space).split())
    return text if len(text) <= 60 else f"{type(space).__name__} of shape {space.shape}"
