"""What a slate of arms is worth to the platform, and the best one (section E.9).

With independent clicks a slate's utility is the sum of its arms'. In a cascade (Craswell, Zoeter,
Taylor and Ramsey, "An Experimental Comparison of Click Position-Bias Models", 2008) each arm's
counts with the chance that the user gets that far: u₁ + (1 − s₁) u₂ + (1 − s₁)(1 − s₂) u₃ + …
"""

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.clicks.catalogue import Catalogue

CLICK_MODELS = ("independent", "cascade")
MAX_SLOTS = 100


def best_slate_value(catalogue: Catalogue, slots: int, clicks: str) -> float:
    """The utility of the best slate, with every arm at its best rate s*. Regret starts from it.

    Slots after the first may stay empty, which pays only where utilities are negative.
    """
    rates = catalogue.utility.best_rate(catalogue.means)
    utilities = catalogue.utility(rates, catalogue.means)
    if clicks == "independent":
        return float(np.sort(utilities)[::-1][:slots].cumsum().max())
    return float(_cascade_values(rates, utilities, slots)[1].max())


def best_cascade(rates: Floats, utilities: Floats, slots: int) -> Integers:
    """The arms, in order, of the full slate with the highest utility in a cascade."""
    order, values = _cascade_values(rates, utilities, slots)
    places, start = [], 0
    for headed in values[::-1]:
        places.append(start + int(headed[start:].argmax()))
        start = places[-1] + 1
    return order[places]


def _cascade_values(rates: Floats, utilities: Floats, slots: int) -> tuple[Integers, Floats]:
    """The arms in order, and `[length − 1, place]`, the worth of the best slate that each heads.

    Swapping neighbours shows that a best slate is sorted by u / s. That leaves only the choice of
    arms, which is a dynamic programme.
    """
    order = np.argsort(-utilities / np.maximum(rates, 1e-100), kind="stable")
    passed, utilities = 1 - rates[order], utilities[order]
    values = np.full((slots, len(order)), -np.inf)
    values[0] = utilities
    for length in range(1, slots):
        rest = np.maximum.accumulate(values[length - 1, : len(order) - length + 1][::-1])[::-1]
        values[length, :-length] = utilities[:-length] + passed[:-length] * rest[1:]
    return order, values
