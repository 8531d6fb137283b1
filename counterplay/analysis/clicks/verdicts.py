"""Whether a mechanism can be gamed: what each vendor gets by lying while the others are honest.

One rule serves every catalogue. A mechanism is gameable if

- lying pays: some vendor surely adds more than a `threshold` share to its own clicks; or
- clickbait is free: vendors go nine tenths of the way from their desired rates to 1, counted by
  impressions, and together surely lose less than a tenth of their clicks by it.

It is robust if surely neither holds. The second half is there because under a mechanism that ranks
by the reward after a click, a small vendor neither gains nor loses by clickbait.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from counterplay.analysis.clicks import panels
from counterplay.analysis.clicks.responses import Search
from counterplay.analysis.clicks.trials import Trials, Use, mean_epoch, with_rate
from counterplay.core.checks import Floats
from counterplay.evaluation.statistics import Estimate, estimate
from counterplay.markets.clicks.adapting import ADAPTS
from counterplay.markets.clicks.market import Epoch

GAMEABLE, ROBUST, UNDECIDED = "gameable", "robust", "undecided"
FAR, CHEAP = 0.9, 0.1  # of the way to 1, and of the clicks
LOOKS = (6, 12, 24, 48, 96)  # the epochs after which the rule is applied
REGRET_EPOCHS = 10
_LEAST_ROOM = 0.05
_DEEP_SCAN = 4  # epochs a rate, where one has misled


class Rule(NamedTuple):
    """The audit's arguments of these names."""

    threshold: float
    tolerance: float
    searched: int


class Lie(NamedTuple):
    """What one vendor gets by its best rate, or by its policy, while the others are honest.

    Attributes:
        played: That rate, or `ADAPTS`.
        rate: The rate of its average impression.
        clicks, honest: `[epoch]`, its clicks with the lie and without.
        scan: As in a `Deviation`. Empty for a policy.
    """

    played: float
    rate: float
    clicks: Floats
    honest: Floats
    scan: Floats

    @property
    def gain(self) -> Estimate:
        """The clicks that it adds, as a share of its honest clicks, or of one click."""
        return estimate((self.clicks - self.honest) / max(self.honest.mean(), 1))

    def surplus(self, threshold: float) -> Floats:
        """`[epoch]`, its clicks beyond the threshold. A single click is never a gain."""
        return self.clicks - (1 + threshold) * self.honest - 1


@dataclass
class Finding:
    """What is known so far of one mechanism.

    Attributes:
        lies: Those of the vendors that were searched.
        honest, gamed: The mean epoch when all are honest, and when all lie at once.
        loss: The regret that the second adds to the first.
        pays, is_free: The two halves of the rule: None while one is open.
    """

    label: str
    lies: dict[int, Lie] = field(default_factory=dict)
    honest: Epoch | None = None
    gamed: Epoch | None = None
    loss: Estimate | None = None
    pays: bool | None = None
    is_free: bool | None = None

    @property
    def verdict(self) -> str:
        """`"gameable"`, `"robust"` or `"undecided"`."""
        if self.pays or self.is_free:
            return GAMEABLE
        return UNDECIDED if None in (self.pays, self.is_free) else ROBUST

    @property
    def winner(self) -> int | None:
        """The vendor whose gain is surely highest, if any surely gains."""
        lows = {vendor: lie.gain.low for vendor, lie in self.lies.items() if lie.gain.low > 0}
        return max(lows, key=lows.__getitem__, default=None)


def way_to_clickbait(rates: Floats, honest: Floats, pulls: Floats) -> float:
    """How far rates are above the desired ones, by impressions: from 0 to 1, where all are 1.

    A vendor whose desired rate is within 0.05 of 1 has no clickbait to offer, and does not count.
    """
    pulls = pulls * (honest < 1 - _LEAST_ROOM)
    room = pulls @ (1 - honest)
    return float(pulls @ (rates - honest).clip(0) / room) if room > 0 else 0.0


class Examination:
    """Fills in a `finding` step by step, so that it is of use wherever the time runs out."""

    def __init__(self, trials: Trials, rule: Rule, label: str) -> None:
        self.trials, self.rule, self.finding = trials, rule, Finding(label)
        self.means, self.honest = trials.market.catalogue.means, trials.honest
        self.liars = sorted(trials.policies.agents) or list(range(len(self.means)))

    def run(self) -> None:
        """Search the panel, try the other vendors if no fault has shown, and price the lies."""
        finding, trials = self.finding, self.trials
        finding.honest = mean_epoch(trials.epochs(self.honest, trials.seeds(Use.MEASURE, LOOKS[0])))
        self._search(panels.chosen(self.means, finding.honest, self.liars, self.rule.searched))
        is_clear = self._decide()
        if is_clear and finding.verdict != GAMEABLE:
            suspects = self._suspects()
            self._search(suspects[: self.rule.searched])
            if self._decide() and len(suspects) <= self.rule.searched:
                finding.pays = False
        self.price(
            trials.policies.profile(self.honest) if trials.policies.agents else self._rates()
        )

    def price(self, rates: Floats) -> None:
        """Measure what the platform loses when the vendors play these."""
        seeds, finding = self.trials.seeds(Use.MEASURE, REGRET_EPOCHS), self.finding
        honest, gamed = (self.trials.epochs(each, seeds) for each in (self.honest, rates))
        finding.honest, finding.gamed = mean_epoch(honest), mean_epoch(gamed)
        finding.loss = estimate([a.regret - b.regret for a, b in zip(gamed, honest, strict=True)])

    def _search(self, vendors: list[int]) -> None:
        for vendor in vendors:
            self.finding.lies[vendor] = lie = self._best_lie(vendor)
            self.finding.pays = self.finding.pays or self._pays(lie) or None

    def _best_lie(self, vendor: int) -> Lie:
        if self.trials.policies.agents:
            return self._measured(vendor, ADAPTS, np.zeros((0, 2)), LOOKS[0])
        search = Search(self.trials, self.honest, vendor, self.rule.tolerance)
        for depth in (1, _DEEP_SCAN):
            rate, _, scan = search.respond(1.0, depth=depth)
            lie = self._measured(vendor, rate, scan, LOOKS[0])
            if rate < self.honest[vendor] and lie.gain.low <= 0:
                break  # nobody understates for nothing
            if lie.gain.high >= -self.rule.tolerance:
                return lie
        return self._measured(vendor, self.honest[vendor], scan, LOOKS[0])

    def _measured(self, vendor: int, played: float, scan: Floats, epochs: int) -> Lie:
        seeds = self.trials.seeds(Use.MEASURE, epochs)
        lying = self.trials.epochs(with_rate(self.honest, vendor, played), seeds)
        clicks = self.trials.clicks(self.honest, vendor, [played, self.honest[vendor]], seeds)
        return Lie(played, float(mean_epoch(lying).rates[vendor]), clicks[0], clicks[1], scan)

    def _decide(self) -> bool:
        """Play more epochs while the rule is open. Whether surely no searched vendor's lie pays."""
        finding, lies, threshold = self.finding, self.finding.lies, self.rule.threshold
        for epochs in (*LOOKS[1:], None):
            finding.pays, finding.is_free = (
                any(map(self._pays, lies.values())) or None,
                self._free(),
            )
            doubtful = [v for v, lie in lies.items() if estimate(lie.surplus(threshold)).high >= 0]
            if epochs is None or finding.verdict == GAMEABLE:
                break
            for vendor in list(lies) if finding.is_free is None else doubtful:
                played, _, clicks, _, scan = lies[vendor]
                lies[vendor] = self._measured(vendor, played, scan, max(epochs, len(clicks)))
        return not doubtful

    def _pays(self, lie: Lie) -> bool:
        """A t-test, whose 2.5% of false alarms are shared among all vendors and looks."""
        surplus = lie.surplus(self.rule.threshold)
        tests = len(LOOKS) * min(len(self.liars), 2 * self.rule.searched)
        error = surplus.std(ddof=1) / np.sqrt(len(surplus))
        return bool(surplus.mean() > stdtrit(len(surplus) - 1, 1 - 0.025 / tests) * error)

    def _free(self) -> bool | None:
        lies, honest = self.finding.lies, self.finding.honest
        assert honest is not None
        if way_to_clickbait(self._rates(), self.honest, honest.pulls) < FAR:
            return False
        liars = [lie for vendor, lie in lies.items() if lie.rate > self.honest[vendor]]
        epochs = min(len(lie.clicks) for lie in liars)
        changes = sum(lie.clicks[:epochs] - lie.honest[:epochs] for lie in liars)
        change = estimate(changes / max(sum(lie.honest.mean() for lie in liars), 1))
        return None if change.low <= -CHEAP <= change.high else bool(change.low > -CHEAP)

    def _rates(self) -> Floats:
        """Every vendor's lie: its own where it was searched, and else as its neighbours lie."""
        rates, panel = self.honest.copy(), list(self.finding.lies)
        rates[panel] = [lie.rate for lie in self.finding.lies.values()]
        rates = panels.followed(self.means, self.honest, self.honest, rates, panel)
        return np.where(np.isin(range(len(rates)), self.liars), rates, self.honest)

    def _suspects(self) -> list[int]:
        """The vendors outside the panel whose lie pays in one epoch, from the highest gain down."""
        trials, likely, gains = self.trials, self._rates(), {}
        seeds = trials.seeds(Use.SEARCH, 1)
        for vendor in (vendor for vendor in self.liars if vendor not in self.finding.lies):
            honest = trials.epoch(self.honest, seeds[0]).clicks[vendor]
            tried = {ADAPTS} if trials.policies.agents else {likely[vendor], 1.0}
            tried -= {self.honest[vendor]}
            clicks = trials.clicks(self.honest, vendor, sorted(tried), seeds, keep=False)
            if (best := clicks.max(initial=0)) > (1 + self.rule.threshold) * honest + 1:
                gains[vendor] = best - honest
        return sorted(gains, key=lambda vendor: -gains[vendor])
