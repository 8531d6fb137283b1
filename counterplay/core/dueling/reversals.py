"""Where the winner of a log changes, beyond chance.

Whoever chose the pairs, one pair's outcomes are tosses of one coin for as long as nothing changes.

1. Each pair's duels are scanned with two adjacent windows, of every width, for a difference in the
   rate of wins. Bonferroni's correction covers all pairs, widths and places, so that a stationary
   log passes this step with a chance of 1 − level at most.
2. The times so found cut the log into phases. A cut stands if an arm that may be the winner before
   it beats one that may be the winner after it, and then loses to it, both significantly. The
   weakest cut is removed until all stand.
"""

import bisect
import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, xlogy

from counterplay.core.checks import Floats, Integers
from counterplay.core.dueling.comparisons import Comparisons
from counterplay.core.dueling.standings import Standings

_STEPS = 8  # places a window's width
_SEARCH = 50  # the tests that are allowed for in step 2, where the cut was chosen by the data


class Change(NamedTuple):
    """The first time of a new phase, and the winners on either side."""

    time: float
    before: int
    after: int


class _Series(NamedTuple):
    """The decided duels, in a *cell* for each pair and time, sorted by pair and then by time.

    Attributes:
        pairs: `[pair, 2]`, the lower arm first.
        bounds: The first cell of each pair, and then the number of cells.
        wins, duels: The lower arm's wins, and the duels, in all cells before each.
    """

    pairs: Integers
    bounds: Integers
    times: Floats
    wins: Floats
    duels: Floats

    @classmethod
    def of(cls, log: Comparisons) -> "_Series":
        log = log.take(log.outcomes != 0)
        assert log.times is not None
        keys = np.minimum(log.left, log.right) * len(log.names) + np.maximum(log.left, log.right)
        order = np.argsort(keys, kind="stable")
        keys, times, weights = keys[order], log.times[order], log.weights()[order]
        won = ((log.outcomes > 0) == (log.left < log.right))[order]
        new_pair = np.diff(keys, prepend=-1) != 0
        firsts = np.flatnonzero(new_pair | (np.diff(times, prepend=math.nan) != 0))
        ends = np.append(firsts, len(keys))
        return cls(
            np.column_stack(np.divmod(keys[new_pair], len(log.names))),
            np.append(np.flatnonzero(new_pair[firsts]), len(firsts)),
            times[firsts],
            np.append(0, (weights * won).cumsum())[ends],
            np.append(0, weights.cumsum())[ends],
        )

    def gain(self, start: Integers | int, cut: Integers, end: Integers | int) -> Floats:
        """The log-likelihood ratio of two rates, on either side of a cut, to one."""

        def fit(first: Integers | int, last: Integers | int) -> Floats:
            wins, duels = self.wins[last] - self.wins[first], self.duels[last] - self.duels[first]
            wins, losses = wins.clip(0), (duels - wins).clip(0)
            return xlogy(wins, wins) + xlogy(losses, losses) - xlogy(duels, duels)

        return fit(start, cut) + fit(cut, end) - fit(start, end)


def winner_changes(log: Comparisons, level: float = 0.95) -> list[Change]:
    """In time order. The log must have times."""
    assert log.times is not None
    log = log.take(np.argsort(log.times, kind="stable"))
    series = _Series.of(log)
    cuts = sorted(set(series.times[_rate_changes(series, level)].tolist()))
    return _Phases(log, series, level).pruned(cuts) if cuts else []


def _rate_changes(series: _Series, level: float) -> list[int]:
    """The cells at which a pair's rate of wins changes. Narrow windows have the first say."""
    lengths, found = np.diff(series.bounds), list[int]()
    longest, heaviest = lengths.max(initial=1), np.diff(series.duels).max(initial=0)
    widths = np.unique(np.ceil(2 ** np.arange(0, math.log2(longest), 0.5))).astype(np.int64)
    widths = widths[2 * widths * heaviest * math.log(2) > -math.log(1 - level)]
    for width in widths:
        stride = max(width // _STEPS, 1)
        places = np.where(lengths > width, (lengths - 1) // stride, 0)
        if not places.any():
            continue
        pairs = np.arange(len(lengths)).repeat(places)
        steps = np.arange(len(pairs)) - (places.cumsum() - places)[pairs] + 1
        cuts = series.bounds[pairs] + stride * steps
        starts = np.maximum(cuts - width, series.bounds[pairs])
        ends = np.minimum(cuts + width, series.bounds[pairs + 1])
        gains = series.gain(starts, cuts, ends)
        # Twice the gain is χ² with one degree of freedom, whose tail is below exp(−gain).
        hits = np.flatnonzero(gains > math.log(2 * len(widths) * len(cuts) / (1 - level)))
        for hit in hits[np.argsort(-gains[hits])]:
            start, end = int(starts[hit]), int(ends[hit])
            if bisect.bisect_right(found, start) == bisect.bisect_left(found, end):
                inner = np.arange(start + 1, end)
                bisect.insort(found, int(inner[series.gain(start, inner, end).argmax()]))
    return found


class _Phases:
    """The log between any two times, from the first up to the second."""

    def __init__(self, log: Comparisons, series: _Series, level: float) -> None:
        self.log, self.series, self.level = log, series, level
        self.threshold = -ndtri((1 - level) / _SEARCH)
        self.distinct, moments = np.unique(series.times, return_inverse=True)
        self.offsets = np.arange(len(series.pairs)) * (len(self.distinct) + 1)
        self.keys = self.offsets.repeat(np.diff(series.bounds)) + moments
        self.doubts = functools.cache(self._doubts)
        self.reversal = functools.cache(self._reversal)

    def pruned(self, cuts: list[float]) -> list[Change]:
        """Step 2. Each cut that stands is moved to where the old winner's lead is greatest."""
        edges = [-math.inf, *cuts, math.inf]
        while len(edges) > 2:
            found = [self.reversal(*edges[at : at + 3]) for at in range(len(edges) - 2)]
            weakest = min(range(len(found)), key=lambda at: found[at][0])
            if found[weakest][0] >= self.threshold:
                changes = []
                for at, (_, pair, sign) in enumerate(found, 1):
                    edges[at] = self._turn(pair, sign, edges[at - 1], edges[at + 1])
                    changes.append(Change(edges[at], *self.series.pairs[pair, ::sign].tolist()))
                return changes
            del edges[weakest + 1]
        return []

    def _cells(self, time: float) -> Integers:
        """`[pair]`, its first cell that is not before a time."""
        return np.searchsorted(self.keys, self.offsets + np.searchsorted(self.distinct, time))

    def _leads(self, start: float, end: float) -> Floats:
        """`[pair]`, the lower arm's lead, in standard deviations."""
        first, last, series = self._cells(start), self._cells(end), self.series
        wins, duels = (own[last] - own[first] for own in (series.wins, series.duels))
        return (2 * wins - duels) / np.sqrt(duels.clip(1e-9))

    def _reversal(self, start: float, cut: float, end: float) -> tuple[float, int, int]:
        """Of two possible winners: the smaller lead, their pair, and 1 if the lower led first."""
        before, after = self._leads(start, cut), self._leads(cut, end)
        signs = np.where(before > after, 1, -1)
        leads = np.minimum(signs * before, -signs * after)
        if leads.max() >= self.threshold:
            lower, upper = self.series.pairs.T
            old, new = np.where(signs > 0, [lower, upper], [upper, lower])
            (early, earlier_scores), (late, later_scores) = (
                self.doubts(start, cut),
                self.doubts(cut, end),
            )
            leads[(early[old] > early.min()) | (late[new] > late.min())] = -math.inf
            if (clear := leads >= self.threshold).any():
                pair = np.where(clear, earlier_scores[old] + later_scores[new], -math.inf).argmax()
                return leads[pair], int(pair), int(signs[pair])
        return leads.max(), -1, 0

    def _doubts(self, start: float, end: float) -> tuple[Floats, Floats]:
        """`[a]`: how many arms surely beat it, or outscore it and do not trail it; its score."""
        assert self.log.times is not None
        tally = self.log.take(slice(*np.searchsorted(self.log.times, [start, end]))).tally()
        active = np.flatnonzero((tally.wins + tally.wins.T).any(axis=1))
        standings = Standings(tally := tally.among(active), self.level)
        beats = standings.beats(len(active))
        better = beats | (standings.above & (tally.wins >= tally.wins.T))
        doubts, scores = np.full((2, len(self.log.names)), math.inf)
        doubts[active], scores[active] = better.sum(axis=0), standings.scores
        # An arm that few duels speak of has no doubts, and must not outdo one that has beaten all.
        doubts[active[~beats.any(axis=1)]] = math.inf
        return doubts, scores

    def _turn(self, pair: int, sign: int, start: float, end: float) -> float:
        cells = np.arange(self._cells(start)[pair] + 1, self._cells(end)[pair])
        leads = sign * (2 * self.series.wins[cells] - self.series.duels[cells])
        return float(self.series.times[cells[leads.argmax()]])
