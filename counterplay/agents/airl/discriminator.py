"""The discriminators of equations 6 and 7. This module imports torch.

    D_i = exp f_i / (exp f_i + π_i(a | s)),    f_i = g(s) + γ h_i(s') − h_i(s)

The logit of D_i is therefore f_i − log π_i(a | s).
"""

import itertools
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike
from torch import nn
from torch.optim.swa_utils import AveragedModel

from counterplay.agents.airl.interfaces import Steps
from counterplay.agents.airl.weights import restore, state_of
from counterplay.agents.torch_support import one_thread
from counterplay.core import checks
from counterplay.core.checks import Floats

_WIDTH = 32


class Tables(nn.Module):
    """`count` functions of a Discrete state, from `[count, n]` to `[count, n]`."""

    def __init__(self, count: int, states: int) -> None:
        super().__init__()
        self.values = nn.Parameter(torch.zeros(count, states))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.values.gather(1, observations.long())


class Networks(nn.Module):
    """`count` perceptrons with two hidden layers, from `[count, n, …]` to `[count, n]`.

    Inputs are standardised as in `examples`. Every output starts at zero.
    """

    def __init__(self, count: int, examples: np.ndarray) -> None:
        super().__init__()
        flat = examples.reshape(len(examples), -1).astype(np.float64)
        spread = np.where(np.ptp(flat, axis=0) > 0, flat.std(axis=0), 1)
        self.mean, self.spread = (torch.tensor(x).float() for x in (flat.mean(axis=0), spread))
        shapes = list(itertools.pairwise([flat.shape[1], _WIDTH, _WIDTH, 1]))
        weights = [torch.randn(count, *shape) / shape[0] ** 0.5 for shape in shapes]
        self.weights = nn.ParameterList([*weights[:-1], 0 * weights[-1]])
        self.biases = nn.ParameterList([torch.zeros(count, 1, width) for _, width in shapes])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        signal = (
            observations.float().reshape(*observations.shape[:2], -1) - self.mean
        ) / self.spread
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            signal = torch.baddbmm(biases, signal.relu() if layer else signal, weights)
        return signal[..., 0]


class LearnedReward:
    """g, as a function from a batch of observations `[n, …]` to `[n]`. It can be pickled."""

    def __init__(self, function: nn.Module, space: spaces.Space) -> None:
        self.function, self._shape = function, space.shape
        self._states = int(space.n) if isinstance(space, spaces.Discrete) else None

    def __call__(self, observations: ArrayLike) -> Floats:
        if self._states is None:
            assert self._shape is not None
            batch: np.ndarray = checks.array("observations", observations, (None, *self._shape))
        else:
            batch = checks.indices("observations", observations, self._states)
        if not len(batch):
            return np.zeros(0)
        with torch.no_grad(), one_thread():
            return self.function(torch.as_tensor(batch)[None])[0].numpy().astype(np.float64)

    def contents_for_key(self) -> list[np.ndarray]:
        """What a checkpoint knows it by."""
        tensors = [*self.function.parameters(), *vars(self.function).values()]
        return [each.detach().numpy() for each in tensors if isinstance(each, torch.Tensor)]


class Discriminators(nn.Module):
    """D_1 … D_k, with one reward g and a shaping term h_i each.

    Args:
        shares: `[i]`, the weight of each environment in the loss.
        examples: Observations that show their scale.
        penalty: The weight of half the parameters' squared norm in the loss.
        centred: Whether the logits of each environment's batch are shifted to the mean 0.
    """

    def __init__(
        self,
        space: spaces.Space,
        shares: Floats,
        examples: np.ndarray,
        discount: float,
        learning_rate: float,
        penalty: float,
        centred: bool = False,
    ) -> None:
        super().__init__()
        self.reward, self.shaping = (
            Tables(count, int(space.n))
            if isinstance(space, spaces.Discrete)
            else Networks(count, examples)
            for count in (1, len(shares))
        )
        self._space, self._shares, self._discount = space, torch.tensor(shares).float(), discount
        self._centred = centred
        self.mean = AveragedModel(self.reward).requires_grad_(False)
        self._adam = torch.optim.Adam(
            self.parameters(), learning_rate, weight_decay=penalty, fused=True
        )

    def forward(
        self, observations: torch.Tensor, following: torch.Tensor, log_probabilities: torch.Tensor
    ) -> torch.Tensor:
        """`[i, n]`, the logits of steps `[i, n, …]`."""
        rewards = self.reward(observations.flatten(0, 1)[None]).reshape(log_probabilities.shape)
        now, later = self.shaping(torch.cat([observations, following], dim=1)).chunk(2, dim=1)
        logits = rewards + self._discount * later - now - log_probabilities
        return logits - logits.mean(dim=1, keepdim=True) if self._centred else logits

    def fit(self, batches: list[Steps], log_probabilities: list[Floats], updates: int) -> float:
        """Logistic regression on a batch an environment, whose first half is the expert's.

        Returns:
            The cross-entropy before the first update: log 2 if the halves look the same.
        """
        observations, _, following = map(np.stack, zip(*batches, strict=True))
        chances = np.array(log_probabilities, np.float32)
        inputs = [*map(torch.as_tensor, (observations, following, chances))]
        signs = torch.tensor([-1.0, 1.0]).repeat_interleave(observations.shape[1] // 2)
        losses = []
        for _ in range(updates):
            loss = self._shares @ nn.functional.softplus(signs * self(*inputs)).mean(dim=1)
            self._adam.zero_grad()
            loss.backward()
            self._adam.step()
            losses.append(loss.item())
        return losses[0]

    def current_reward(self) -> LearnedReward:
        """g, which changes as the training goes on."""
        return LearnedReward(self.reward, self._space)

    def add_to_mean(self) -> None:
        """Count g's present parameters in their mean."""
        self.mean.update_parameters(self.reward)

    def mean_reward(self) -> LearnedReward:
        """g with that mean, or as it is if nothing was counted."""
        return LearnedReward(self.mean.module if self.mean.n_averaged else self.reward, self._space)

    def state(self) -> dict[str, Any]:
        """What a checkpoint holds."""
        return state_of(self, self._adam)

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        restore(self, self._adam, state)
