"""How well a fit predicts episodes that it has not seen, beside behaviour cloning."""

from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.readers.steps import Steps

_PSEUDO_COUNTS = np.geomspace(1e-3, 100, 21)


class HeldOut(NamedTuple):
    """Log-likelihoods a step, in nats.

    Attributes:
        fitted, cloning, uniform: Those of the method, of behaviour cloning and of a guess.
        error: The standard error of `fitted` − `cloning`, with episodes as the independent units.
    """

    episodes: int
    fitted: float
    cloning: float
    uniform: float
    error: float


def cloned(counts: Integers) -> Floats:
    """`[s, a]`, each action's share, with the pseudo-count that best predicts a left-out step."""
    visits, (states, actions) = counts.sum(axis=1, keepdims=True), counts.nonzero()
    taken, others = counts[states, actions], visits[states, 0] - 1

    def fit(extra: float) -> float:
        return float(taken @ np.log((taken - 1 + extra) / (others + extra * counts.shape[1])))

    extra = max(_PSEUDO_COUNTS, key=fit)
    return (counts + extra) / (visits + extra * counts.shape[1])


def held_out(policy: Floats, trained_on: Steps, tested_on: Steps) -> HeldOut:
    """Score a policy, and the clone of the steps that it was fitted to."""
    fitted, cloning = (
        np.log(each.clip(1e-300))[tested_on.states, tested_on.actions]
        for each in (policy, cloned(trained_on.counts()))
    )
    gains = fitted - cloning
    episodes = np.count_nonzero(np.bincount(tested_on.episodes))
    spread = np.bincount(tested_on.episodes, gains - gains.mean())
    error = np.sqrt(spread @ spread * episodes / (episodes - 1)) if episodes > 1 else np.nan
    figures = fitted.mean(), cloning.mean(), -np.log(policy.shape[1]), error / len(gains)
    return HeldOut(int(episodes), *map(float, figures))
