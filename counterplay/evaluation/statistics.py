"""Means with intervals."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


class Estimate(NamedTuple):
    """A mean and its 95% interval: numbers, or one array each."""

    mean: Any
    low: Any
    high: Any


def estimate(samples: ArrayLike) -> Estimate:
    """The mean over the first axis, with Student's interval: NaN for fewer than two samples."""
    samples = np.asarray(samples, dtype=np.float64)
    count, unknown = len(samples), np.full(samples.shape[1:], np.nan)[()]
    mean = samples.mean(axis=0) if count else unknown
    if count < 2:
        return Estimate(mean, unknown, unknown)
    radius = stdtrit(count - 1, 0.975) * samples.std(axis=0, ddof=1) / np.sqrt(count)
    return Estimate(mean, mean - radius, mean + radius)
