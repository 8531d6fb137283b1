"""Where vendors end who answer each other's rates, and whether that is an equilibrium."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.analysis.clicks import panels
from counterplay.analysis.clicks.findings import Profile
from counterplay.analysis.clicks.responses import Search
from counterplay.analysis.clicks.trials import Trials, Use, mean_epoch
from counterplay.analysis.clicks.vendors import Deviation, gradient_ascent
from counterplay.analysis.clicks.verdicts import REGRET_EPOCHS
from counterplay.core.checks import Floats
from counterplay.evaluation.statistics import estimate
from counterplay.markets.clicks.market import Epoch


class Settling(NamedTuple):
    """The vendors of an audit, as they move from a start.

    Attributes:
        known: For each vendor that is searched, in the order in which they move, its best rate
            against honest rivals.
        epochs: The most profiles on the way.
    """

    trials: Trials
    known: Mapping[int, float]
    epochs: int
    tolerance: float

    def best_responses(self, start: ArrayLike) -> list[Epoch]:
        """After each epoch the vendors move in turn, until they reach a profile once again."""
        trials, seed = self.trials, self.trials.seeds(Use.SEARCH, 1)[0]
        history = [trials.epoch(trials.profile(start), seed)]
        while len(history) < self.epochs:
            before, rates = history[-1].rates, history[-1].rates.copy()
            for vendor, known in self.known.items():
                held = max(known, rates[vendor]) if len(history) == 1 else rates[vendor]
                search = Search(trials, rates, vendor, self.tolerance)
                rates[vendor] = search.respond(float(held), known).rate
            means = trials.market.catalogue.means
            rates = panels.followed(means, trials.honest, before, rates, list(self.known))
            if any((rates == epoch.rates).all() for epoch in history):
                break
            history.append(trials.epoch(rates, seed))
        return history

    def gradient(self, start: ArrayLike) -> list[Epoch]:
        """The ascent of section V.6, in which every vendor takes part."""
        seed = self.trials.seeds(Use.DYNAMICS, 1)[0]
        return gradient_ascent(self.trials, start, self.epochs, seed)

    def profile(self, start: ArrayLike, history: list[Epoch]) -> Profile:
        """What the last epoch's rates cost the platform, and who would still leave them."""
        rates, seeds = history[-1].rates, self.trials.seeds(Use.MEASURE, REGRET_EPOCHS)
        epochs = self.trials.epochs(rates, seeds)
        found = {vendor: self._deviation(rates, vendor, seeds) for vendor in self.known}
        mean = mean_epoch(epochs)
        is_equilibrium = all(
            deviation.gain - 2 * deviation.error <= self.tolerance * mean.clicks[vendor] + 1
            for vendor, deviation in found.items()
        )
        deviations = [
            found.get(vendor, Deviation(rate, 0.0, 0.0, np.zeros((0, 2))))
            for vendor, rate in enumerate(rates.tolist())
        ]
        regret = estimate([epoch.regret for epoch in epochs])
        return Profile(start, history, deviations, regret, is_equilibrium, mean)

    def _deviation(self, rates: Floats, vendor: int, seeds: range) -> Deviation:
        held, search = float(rates[vendor]), Search(self.trials, rates, vendor, self.tolerance)
        rate, challenger, scan = search.respond(held, self.known[vendor])
        rate = challenger if rate == held and challenger is not None else rate
        new, old = self.trials.clicks(rates, vendor, [rate, held], seeds)
        error = (new - old).std(ddof=1) / np.sqrt(len(seeds))
        return Deviation(rate, float((new - old).mean()), float(error), scan)
