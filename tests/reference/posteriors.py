"""The Boltzmann likelihood written out, and the posterior of three states by quadrature."""

import numpy as np
from scipy.special import log_softmax, softmax


def log_likelihoods(shown, discount, rewards):
    """For each row of βR, by plain value iteration. `shown` holds (transitions, counts)."""
    total = 0
    for transitions, counts in shown:
        values = np.zeros_like(rewards)
        for _ in range(int(25 / (1 - discount))):
            q = rewards[..., None] + discount * np.tensordot(values, transitions, (-1, -1))
            values = q.max(axis=-1)
        total += (counts * log_softmax(q, axis=-1)).sum(axis=(-1, -2))
    return total


def simplex_grid(size):
    """The centroids of size² equal triangles."""
    i, j = np.indices((size, size)).reshape(2, -1)
    points = np.vstack([np.c_[i, j][i + j < size - k] + (k + 1) / 3 for k in (0, 1)]) / size
    return np.c_[points, 1 - points.sum(axis=1)]


def moments(shown, discount, rewards, betas, log_prior=0):
    """The mean and the deviation of (R, ln(1 + β)), over a grid of rewards and βs."""
    points = np.c_[np.tile(rewards, (len(betas), 1)), np.repeat(betas, len(rewards))]
    weights = softmax(log_prior + log_likelihoods(shown, discount, points[:, :-1] * points[:, -1:]))
    points[:, -1] = np.log1p(points[:, -1])
    mean = weights @ points
    return mean, np.sqrt(weights @ (points - mean) ** 2)
