"""A vendor's best rate against the others', found in few epochs.

A vendor holds on to a rate until another is shown to beat it. A scan of one epoch a rate picks the
challenger, and a duel on fresh epochs decides. Only around a new winner are finer rates tried. Of
rates with about the same clicks a vendor takes the highest, which is the worst for the platform.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.analysis.clicks.trials import Trials, Use
from counterplay.core.checks import Floats
from counterplay.evaluation.statistics import estimate

RESOLUTION = 0.0125
_SCAN = (0.2, 0.4, 0.6, 0.8, 1.0)
_ZOOMS = ((0.1, 1), (0.05, 2), (0.025, 2))  # how far to each side, and for how many epochs
_FINE_EPOCHS = 12
_FINE_STEPS = 3
_DUELS = (3, 6, 12)  # the epochs after which a duel is looked at
_NEAR = 0.05  # a known rate is the challenger if its clicks are within this share of the best


class Response(NamedTuple):
    """The end of a search.

    Attributes:
        rate: The one that the vendor takes.
        challenger: The best other rate, if any beat the one that it held in the scan.
        scan: `[rate, 2]`, the rates that were tried and the clicks in the first epoch at each.
    """

    rate: float
    challenger: float | None
    scan: Floats


class Search:
    """One vendor's, while the others keep to their `rates`.

    Args:
        tolerance: The share of its own clicks that a vendor overlooks.
    """

    def __init__(self, trials: Trials, rates: Floats, vendor: int, tolerance: float) -> None:
        self.trials, self.rates, self.vendor = trials, rates.copy(), vendor
        self.tolerance, self.present = tolerance, float(rates[vendor])
        self._seen: dict[float, float] = {}

    def respond(self, held: float, known: float | None = None, depth: int = 1) -> Response:
        """Its rate. With no click at any, it stays where it is.

        Args:
            held: The rate that others must beat.
            known: One that an earlier search has refined, and that is taken as it is.
            depth: The epochs of each rate in the scan.
        """
        honest = float(self.trials.honest[self.vendor])
        near = _around(held, RESOLUTION) if held == self.present else [held]
        tried = sorted({*_SCAN, *near, honest, self.present, held if known is None else known})
        clicks = dict(zip(tried, self._clicks(tried, depth).mean(axis=1), strict=True))
        best, rate, challenger = max(clicks.values()), held, None
        if best == 0:
            rate = self.present
        elif best > clicks[held] * (1 + self.tolerance) + 1:
            challenger = _boldest(tried, np.array(list(clicks.values())), self.tolerance)
            if known is not None and known != held and clicks[known] >= (1 - _NEAR) * best:
                challenger = known
            if challenger != held and self._beats(challenger, held, depth):
                rate = self._refined(challenger, known)
        return Response(rate, challenger, np.array(sorted(self._seen.items())))

    def _beats(self, challenger: float, held: float, skip: int) -> bool:
        """A paired t-test, which gives up as soon as the gain is too small to count."""
        for count in _DUELS:
            seeds = self.trials.seeds(Use.SEARCH, count, skip)
            new, old = self.trials.clicks(self.rates, self.vendor, [challenger, held], seeds)
            gain = estimate(new - old)
            if gain.mean <= self.tolerance * old.mean() or gain.low > 0:
                return bool(gain.mean > self.tolerance * old.mean())
        return False

    def _refined(self, rate: float, known: float | None) -> float:
        """The known rate, if that is as good, and else the best near this one."""
        if known is not None:
            own, other = self._clicks([rate, known], 1 if rate == known else _DUELS[0])
            if known >= rate and np.median(other - (1 - _NEAR) * own) >= 0:
                return known
        for radius, epochs in _ZOOMS:
            rate = self._race(_around(rate, radius), epochs, 2 * self.tolerance)
        for _ in range(_FINE_STEPS):
            before = rate
            rate = self._race(_around(rate, RESOLUTION), _FINE_EPOCHS, 0)
            if rate >= before:  # a cliff that the few epochs before had missed sends it down
                break
        return rate

    def _race(self, tried: list[float], epochs: int, slack: float) -> float:
        """More epochs are played while they disagree on which of the best two rates is better."""
        clicks = self._clicks(tried, epochs)
        while 2 * clicks.shape[1] <= _FINE_EPOCHS:
            second, first = clicks[clicks.mean(axis=1).argsort()[-2:]]
            if (second <= first * (1 + slack) + 1).all():
                break
            clicks = self._clicks(tried, 2 * clicks.shape[1])
        return _boldest(tried, clicks.mean(axis=1), slack)

    def _clicks(self, tried: list[float], epochs: int) -> Floats:
        seeds = self.trials.seeds(Use.SEARCH, epochs)
        clicks = self.trials.clicks(self.rates, self.vendor, tried, seeds)
        self._seen.update(zip(tried, clicks[:, 0], strict=True))
        return clicks


def _boldest(tried: Sequence[float], clicks: Floats, slack: float) -> float:
    """The highest rate whose clicks fall short of the most by no more than that share."""
    enough = clicks.max() * (1 - slack)
    return max(rate for rate, own in zip(tried, clicks, strict=True) if own >= enough)


def _around(rate: float, radius: float) -> list[float]:
    return sorted({rate, *(min(max(round(rate + step, 9), 0), 1) for step in (-radius, radius))})
