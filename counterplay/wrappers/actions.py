"""Other action spaces for the same environment."""

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.envs.cooperative.commitment import CommitmentEnv
from counterplay.play.codings import Choices, binned, box_for


class BoxActions(gymnasium.ActionWrapper, RecordConstructorArgs):
    """Take a `Box(−1, 1)` in place of a `MultiDiscrete` or a `MultiBinary`.

    Stable-Baselines3 builds one distribution for each entry of a `MultiDiscrete`, which makes
    training on hundreds of entries very slow. Its SAC, TD3 and DDPG take a `Box` only.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        if not isinstance(env.action_space, Choices):
            raise ValueError(
                f"env must have MultiDiscrete or MultiBinary actions, got {env.action_space}"
            )
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._choices = env.action_space
        self.action_space = box_for(env.action_space)

    def action(self, action: ArrayLike) -> Integers:
        """The choice in whose bin each entry lies."""
        return binned(action, self._choices)


class MixedCommitments(gymnasium.ActionWrapper, RecordConstructorArgs):
    """Commit to a distribution over actions in each state.

    The action is a table of weights `[s, a]` in [0, 1], flat or not. Each state's weights are
    normalised, and all zero means uniform. The follower sees the distribution, not its draws.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        bare = env.unwrapped
        if not isinstance(bare, CommitmentEnv):
            raise ValueError(f"env must be a commitment environment, got {bare}")
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._shape = bare.source.shape[:2]
        self.action_space = spaces.Box(0, 1, (self._shape[0] * self._shape[1],), np.float32)

    def action(self, action: ArrayLike) -> Floats:
        """The probabilities `[s, a]`."""
        weights = checks.array("action", action, low=0, high=1)
        if weights.shape not in (self._shape, self.action_space.shape):
            raise ValueError(
                f"action must be a table {self._shape}, flat or not, got shape {weights.shape}"
            )
        weights = weights.reshape(self._shape)
        weights[~weights.any(axis=1)] = 1
        return weights / weights.sum(axis=1, keepdims=True)
