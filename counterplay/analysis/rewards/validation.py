"""How well a fit predicts episodes that it has not seen, beside behaviour cloning."""

from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.readers.steps import LoggedSteps

_PSEUDO_COUNTS = np.geomspace(1e-2, 1e4, 25)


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


def cloned(counts: Integers, guess: Floats | None = None) -> Floats:
    """`[s, a]`, each action's share, among the counts and some more that follow a `guess`.

    They are as many as best predict a step that is left out. The default guess is uniform.
    """
    guess = np.full(counts.shape, 1 / counts.shape[1]) if guess is None else guess.clip(1e-300)
    visits, pairs = counts.sum(axis=1, keepdims=True), counts.nonzero()
    taken, others = counts[pairs], visits[pairs[0], 0] - 1

    def fit(extra: float) -> float:
        return float(taken @ np.log((taken - 1 + extra * guess[pairs]) / (others + extra)))

    extra = max(_PSEUDO_COUNTS, key=fit)
    return (counts + extra * guess) / (visits + extra)


def held_out(policy: Floats, trained_on: LoggedSteps, tested_on: LoggedSteps) -> HeldOut:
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
