"""Means with intervals, and differences from a leader that was chosen from the same data."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

_SIMULATED = 4_000_000  # means of agents, for one critical value


class Estimate(NamedTuple):
    """A mean and its 95% interval: numbers, or one array each."""

    mean: Any
    low: Any
    high: Any


def estimate(samples: ArrayLike) -> Estimate:
    """The mean over the first axis, with Student's interval: NaN for fewer than two samples."""
    return _estimate(samples, 2)


def differences_from_leader(
    differences: Mapping[str, ArrayLike], agents: int
) -> dict[str, Estimate]:
    """The mean of each agent's paired differences from the best of so many agents.

    If all are equally good, the chance that any one's interval leaves out 0 is 5%. With few seeds
    and scores such as 0 or 1, a difference can be constant by chance. It then takes the least
    deviation that any other has.
    """
    samples = {name: np.asarray(own, np.float64) for name, own in differences.items()}
    deviations = [own.std(ddof=1) for own in samples.values() if len(own) > 1 and np.ptp(own)]
    least = min(deviations, default=0.0)
    return {
        name: _estimate(own, max(agents, 2), least * own.any()) for name, own in samples.items()
    }


def _estimate(samples: ArrayLike, agents: int, least_deviation: float = 0.0) -> Estimate:
    samples = np.asarray(samples, dtype=np.float64)
    count, unknown = len(samples), np.full(samples.shape[1:], np.nan)[()]
    mean = samples.mean(axis=0) if count else unknown
    if count < 2:
        return Estimate(mean, unknown, unknown)
    radius = (
        _critical_value(agents, count)
        * np.maximum(samples.std(axis=0, ddof=1), least_deviation)
        / np.sqrt(count)
    )
    return Estimate(mean, mean - radius, mean + radius)


@functools.lru_cache(1024)
def _critical_value(agents: int, seeds: int) -> float:
    """The 95th percentile of the largest paired t statistic against the leader, among equals.

    It is simulated for normal scores. Their means are independent of their residuals, and given
    the leader's residuals, the squared distance to another agent's is a noncentral χ².
    """
    if agents == 2:
        return float(stdtrit(seeds - 1, 0.975))
    rng, tables = np.random.default_rng(0), int(np.clip(_SIMULATED // agents, 1000, 40_000))
    means = np.sort(rng.standard_normal((tables, agents)))
    leaders = rng.chisquare(seeds - 1, (tables, 1))
    variances = rng.noncentral_chisquare(seeds - 1, leaders, (tables, agents - 1)) / (seeds - 1)
    statistics = (means[:, 1:] - means[:, :1]) / np.sqrt(variances)
    return float(np.quantile(statistics.max(axis=1), 0.95))
