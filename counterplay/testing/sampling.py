"""Whether an environment's steps are draws from the model that it exports."""

from collections.abc import Iterator

import numpy as np

from counterplay.core.checks import Floats
from counterplay.testing.episodes import EnvCase, RandomPlay, require
from counterplay.testing.reports import Skipped

Draw = tuple[Floats, int]  # the model's probabilities, and the outcome that the environment gave

_MAX_STEPS = 10_000  # of one episode


def steps_follow_the_model(case: EnvCase, draws: int = 3000) -> Skipped | None:
    """Transition rows sum to one, and steps match each `forecast` within five standard errors."""
    play = RandomPlay(case)
    play.reset(0)
    instance = getattr(play.env.unwrapped, "instance", None)
    if hasattr(instance, "transitions"):
        sums = instance.transitions.sum(axis=-1)  # type: ignore[union-attr]
        require(np.allclose(sums, 1, rtol=0, atol=1e-12), "transition rows must sum to one")
    seen: list[Draw] = list(_draws(play, 0))
    if not seen:
        return Skipped("the environment gives no `forecast` of its steps", applies=True)
    while len(seen) < draws:
        seen += _draws(play, len(seen))
    chances, outcomes = np.array([row for row, _ in seen]), [outcome for _, outcome in seen]
    require(chances[range(len(seen)), outcomes].all(), "a step must never be impossible")
    # Each statistic is a martingale: the outcome's own chance, its index, and a random feature.
    labels = np.arange(chances.shape[1])
    for feature in (chances, labels, np.random.default_rng(0).random(len(labels))):
        feature = np.broadcast_to(feature, chances.shape)
        centred = feature - (chances * feature).sum(axis=1, keepdims=True)
        drift, variance = centred[range(len(seen)), outcomes].sum(), (chances * centred**2).sum()
        require(abs(drift) <= 5 * np.sqrt(variance) + 1e-6, "steps must follow the model")
    return None


def _draws(play: RandomPlay, seed: int) -> Iterator[Draw]:
    """One episode's steps, of those that the environment forecasts."""
    play.reset(seed)
    forecast = getattr(play.env.unwrapped, "forecast", lambda action: None)
    for _ in range(_MAX_STEPS):
        if play.ended:
            break
        expected, step = forecast(action := play.sample()), play.step(action)
        if expected is not None:
            yield expected.chances, expected.outcome(step)
        elif play.api != "aec":  # only a game in turns has steps of two sorts
            break
