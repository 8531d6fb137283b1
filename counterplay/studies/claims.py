"""Verdicts. A claim is supported if all its 95% interval agrees, and contradicted if none does."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.checks import Floats
from counterplay.evaluation.report import interval, number
from counterplay.evaluation.statistics import Estimate, estimate

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"


class Claim(NamedTuple):
    """A statement, the verdict on it, and the figures behind that."""

    claim: str
    verdict: str
    measured: str


class Check(NamedTuple):
    """A verdict with its figures. `Claim(text, *check)` gives it a statement."""

    verdict: str
    measured: str


def within(
    what: str, samples: ArrayLike | Estimate, low: float = -math.inf, high: float = math.inf
) -> Check:
    """Whether the mean of independent samples, or an `Estimate`, lies strictly in a range."""
    found = samples if isinstance(samples, Estimate) else estimate(samples)
    verdict = INCONCLUSIVE
    if low < found.low and found.high < high:
        verdict = SUPPORTED
    elif found.high <= low or high <= found.low:
        verdict = CONTRADICTED
    spread = "" if found.low == found.high else f" ({interval(found.low, found.high)})"
    return Check(verdict, f"{what} {number(found.mean)}{spread}")


def exactly(what: str, value: float, low: float = -math.inf, high: float = math.inf) -> Check:
    """The same for a figure that is computed, and so has no interval."""
    return within(what, Estimate(value, value, value), low, high)


def lower(first: Floats, second: Floats, what: str = "") -> Check:
    """Whether the first samples have the lower mean. They are paired with the second."""
    means = f"{number(estimate(first).mean)} against {number(estimate(second).mean)}"
    return within(f"{what} {means}, a difference of".strip(), first - second, high=0)


def all_of(checks: Mapping[str, Check]) -> Check:
    """Supported if every named part is, and contradicted if any is."""
    verdicts = {check.verdict for check in checks.values()}
    verdict = next(v for v in (CONTRADICTED, INCONCLUSIVE, SUPPORTED) if v in verdicts)
    return Check(verdict, "; ".join(f"{name}: {check.measured}" for name, check in checks.items()))


def slopes(x: ArrayLike, samples: ArrayLike) -> Floats:
    """`[seed]`, the exponent of `x` fitted to each seed's positive `samples[seed, x]`."""
    return np.polyfit(np.log(x), np.log(samples).T, 1)[0]
