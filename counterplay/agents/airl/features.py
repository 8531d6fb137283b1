"""What a policy makes of an observation. This module imports Stable-Baselines3."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor


class Standardised(BaseFeaturesExtractor):
    """Observations less their mean and over their spread, both of all that it was told to `see`.

    It is part of the policy, so that a trained model takes observations as they come.
    """

    mean: torch.Tensor
    spread: torch.Tensor
    sums: torch.Tensor

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, size := spaces.flatdim(observation_space))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))
        self.register_buffer("sums", torch.zeros(3, size, dtype=torch.float64))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return ((observations - self.mean) / self.spread).clamp(-10, 10)

    def see(self, observations: np.ndarray) -> None:
        """Take in observations `[n, …]`."""
        sums, seen = self.sums.numpy(), observations.astype(np.float64)
        sums += [np.full(seen.shape[1], len(seen)), seen.sum(axis=0), (seen**2).sum(axis=0)]
        mean, square = sums[1:] / sums[0]
        self.mean.numpy()[:] = mean
        self.spread.numpy()[:] = np.sqrt(np.maximum(square - mean**2, 0)) + 1e-3


def standardising(space: spaces.Space) -> dict[str, Any]:
    """The options of a policy whose observations, if they are a vector, are `Standardised`."""
    is_vector = isinstance(space, spaces.Box) and len(space.shape) == 1
    return {"features_extractor_class": Standardised} if is_vector else {}
