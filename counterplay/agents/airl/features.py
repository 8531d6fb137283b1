"""A policy's usual network, and a quick way through it. This module imports torch and SB3."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, FlattenExtractor

from counterplay.agents.airl.rollouts import Chooser

_CUT = 10  # standard deviations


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
        return ((observations - self.mean) / self.spread).clamp(-_CUT, _CUT)

    def see(self, observations: np.ndarray) -> None:
        """Take in observations `[n, …]`."""
        sums, seen = self.sums.numpy(), observations.astype(np.float64)
        sums += [np.full(seen.shape[1], len(seen)), seen.sum(axis=0), (seen**2).sum(axis=0)]
        mean, square = sums[1:] / sums[0]
        self.mean.numpy()[:] = mean
        self.spread.numpy()[:] = np.sqrt(np.maximum(square - mean**2, 0)) + 1e-3


def standardising(space: spaces.Space) -> dict[str, Any]:
    """The options of a policy whose observations, if they are a vector, are `Standardised`."""
    return {"features_extractor_class": Standardised} if _is_vector(space) else {}


def quick_sampler(policy: Any, rng: np.random.Generator) -> Chooser | None:
    """Draws the actions of the usual network, in a third of the time. None for any other.

    For a few observations, torch spends more on its modules and distributions than on arithmetic.
    """
    space, extractor = policy.action_space, policy.pi_features_extractor
    is_usual = type(policy) is ActorCriticPolicy and type(extractor) in (
        Standardised,
        FlattenExtractor,
    )
    is_usual &= _is_vector(policy.observation_space)
    if not (is_usual and isinstance(space, spaces.Box | spaces.Discrete)) or policy.use_sde:
        return None
    layers = [*map(_bare, policy.mlp_extractor.policy_net), _bare(policy.action_net)]
    scales = (extractor.mean.numpy(), extractor.spread.numpy()) if hasattr(extractor, "see") else ()
    noise = np.exp(policy.log_std.detach().numpy()) if isinstance(space, spaces.Box) else None

    def draw(observations: np.ndarray) -> np.ndarray:
        features = observations.astype(np.float32)
        if scales:
            features = np.minimum(np.maximum((features - scales[0]) / scales[1], -_CUT), _CUT)
        signal = torch.from_numpy(features)
        for layer in layers:
            signal = layer(signal)
        outputs = signal.numpy()
        if noise is None:
            return (outputs + rng.gumbel(size=outputs.shape)).argmax(axis=1)
        return outputs + noise * rng.standard_normal(outputs.shape, np.float32)

    return draw


def _is_vector(space: spaces.Space) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) == 1


def _bare(layer: torch.nn.Module) -> Callable[[torch.Tensor], torch.Tensor]:
    if type(layer) is torch.nn.Linear:
        bias, weights = layer.bias.detach(), layer.weight.detach().T
        return lambda signal: torch.addmm(bias, signal, weights)
    return torch.tanh_ if type(layer) is torch.nn.Tanh else layer.forward
