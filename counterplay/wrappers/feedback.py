"""The last action and its feedback in the observation, for a policy with memory."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from counterplay.core.tally import Singles
from counterplay.play.problems import hides_reward


class LastFeedback(gymnasium.Wrapper, RecordConstructorArgs):
    """Append the last action to the observation, and the last reward unless the problem hides it.

    This is the input of RL² (Duan et al., 2016), without the leak of a hidden reward. Where the
    reward is hidden, the feedback is already in the observation. The result is a flat `Box`, in
    which each `Discrete` part is one-hot. After a reset the appended entries are 0.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        given = env.observation_space, env.action_space
        if not all(space.is_np_flattenable for space in given):
            raise ValueError(f"env must have spaces that flatten to arrays, got {given}")
        self._rewards = int(not hides_reward(env))
        seen, acted = (_bounds(space) for space in given)
        low = np.concatenate([seen[0], acted[0].clip(max=0), [-np.inf] * self._rewards])
        high = np.concatenate([seen[1], acted[1].clip(min=0), [np.inf] * self._rewards])
        self.observation_space = spaces.Box(low.astype(np.float32), high.astype(np.float32))
        self._nothing = np.zeros(len(low) - len(seen[0]))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        """Start an episode."""
        observation, info = self.env.reset(seed=seed, options=options)
        return self._joined(observation, self._nothing), info

    def step(self, action: Any) -> tuple[Singles, SupportsFloat, bool, bool, dict[str, Any]]:
        """Take an action."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        acted = spaces.flatten(self.action_space, action)
        shown = self._joined(observation, acted, [float(reward)] * self._rewards)
        return shown, reward, terminated, truncated, info

    def _joined(self, observation: Any, *feedback: Any) -> Singles:
        seen = spaces.flatten(self.env.observation_space, observation)
        return np.concatenate([seen, *feedback]).astype(np.float32)


def _bounds(space: gymnasium.Space) -> tuple[np.ndarray, np.ndarray]:
    flat: Any = spaces.flatten_space(space)
    return flat.low, flat.high
