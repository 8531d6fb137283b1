"""The fixed, cheap estimator by which an environment scores any designer's demonstrations."""

import math

import numpy as np

from counterplay.core.checks import Floats
from counterplay.core.irl import Likelihood
from counterplay.kernels.lanes import WIDTH

STEPS = 20


def ascend(likelihood: Likelihood, beta: float, low: float, high: float) -> Floats:
    """`[s]`: `STEPS` projected, normalised gradient steps from the middle of the reward's range."""
    rewards = np.full(likelihood.states, (low + high) / 2)
    for step in range(1, STEPS + 1):
        table = np.repeat(beta * rewards[:, None], WIDTH, axis=1)
        gradient = likelihood.gradients(table, 0.1)[:, 0]
        size = 0.1 * (high - low) / math.sqrt(step)
        rewards = (rewards + size * gradient / max(abs(gradient).max(), 1e-9)).clip(low, high)
    return rewards
