"""Transition counts in the observation, so that a memoryless policy can adapt."""

from typing import Any, SupportsFloat

import gymnasium
from gymnasium.utils import RecordConstructorArgs

from counterplay.core.tally import Singles
from counterplay.play.counting import empty_history, feature_space
from counterplay.play.problems import time_limit


class TransitionCounts(gymnasium.Wrapper, RecordConstructorArgs):
    """Observe the episode's sufficient statistics in any environment with `Discrete` spaces.

    The flat `Box` holds the one-hot state, the share of the horizon T gone, a block for each
    (s, a), and a copy of the present state's blocks. With n = n(s, a), a block holds
    √S (n(s, a, s') − n / S) / (n + 1) for each s', and then ln(1 + n) / ln(1 + T). The time is in
    view, so a truncation at the horizon also terminates.

    Args:
        rewards: End each (s, a) block with the sum of its rewards over n + 1.
        horizon: T. By default the environment's time limit, or its `horizon`.
    """

    def __init__(self, env: gymnasium.Env, rewards: bool = False, horizon: int | None = None):
        RecordConstructorArgs.__init__(self, rewards=rewards, horizon=horizon)
        gymnasium.Wrapper.__init__(self, env)
        if horizon is None and (horizon := time_limit(env)) is None:
            raise ValueError("horizon must be given, because env has no horizon and no time limit")
        self._history = empty_history(env, horizon, rewards)
        self.observation_space = feature_space(self._history)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        """Start an episode with no counts."""
        state, info = self.env.reset(seed=seed, options=options)
        self._history.clear()
        return self._history.see(state), info

    def step(self, action: int) -> tuple[Singles, SupportsFloat, bool, bool, dict[str, Any]]:
        """Take an action, and count its transition."""
        state, reward, terminated, truncated, info = self.env.step(action)
        history = self._history
        history.add(action, reward, state)
        terminated = terminated or (truncated and history.t >= history.tally.horizon)
        return history.see(state), reward, terminated, truncated, info
