"""Behaviour cloning: policies that copy demonstrations, and learn no reward."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from counterplay.agents.airl.weights import portable
from counterplay.agents.torch_support import require, seeded
from counterplay.core.design.simulators import Shown
from counterplay.core.policies import Model

_BATCH, _LEARNING_RATE = 256, 3e-3


class NearestStep:
    """Does what the expert did in the nearest observation, with every coordinate standardised."""

    takes_batches = True

    def __init__(self, episodes: Sequence[Shown]) -> None:
        seen, self._actions = _steps(episodes)
        flat = seen.reshape(len(seen), -1).astype(np.float64)
        self._shape, self._spread = seen.shape[1:], np.where(np.ptp(flat, 0) > 0, flat.std(0), 1)
        self._tree = KDTree(flat / self._spread)

    def predict(self, observation: ArrayLike, *, deterministic: bool = True) -> tuple[Any, None]:
        """The action for an observation, or for each of a batch."""
        batch = np.shape(observation)[: np.ndim(observation) - len(self._shape)]
        _, rows = self._tree.query(np.reshape(observation, (*batch, -1)) / self._spread)
        return self._actions[rows], None


def clone(
    episodes: Sequence[Shown],
    observation_space: Space,
    action_space: Space,
    updates: int,
    seed: int,
) -> Model:
    """The network that PPO trains, fitted by Adam to the likelihood of the expert's actions."""
    from counterplay.agents.airl.features import standardising

    torch, (seen, taken) = require(), _steps(episodes)
    with seeded(seed):
        policy = require("stable_baselines3").common.policies.ActorCriticPolicy(
            observation_space,
            action_space,
            lambda _: _LEARNING_RATE,
            **standardising(observation_space),
        )
        getattr(policy.features_extractor, "see", lambda _: None)(seen)
        shape = (-1,) if isinstance(action_space, spaces.Discrete) else (len(taken), -1)
        observations, actions = torch.as_tensor(seen), torch.as_tensor(taken).reshape(shape).float()
        for number in range(updates):
            policy.optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - number / updates)
            rows = torch.randint(len(seen), (_BATCH,))
            loss = -policy.get_distribution(observations[rows]).log_prob(actions[rows]).mean()
            policy.optimizer.zero_grad()
            loss.backward()
            policy.optimizer.step()
    return portable(policy)


def _steps(episodes: Sequence[Shown]) -> tuple[np.ndarray, np.ndarray]:
    """Every observation in which the expert acted, and the action."""
    seen = [episode.observations[: len(episode.actions)] for episode in episodes]
    return np.concatenate(seen), np.concatenate([episode.actions for episode in episodes])
