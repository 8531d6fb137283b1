"""Whether an environment's steps are draws from the model that it exports."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from counterplay.core.bandits.instances import Adversary, Arms
from counterplay.core.checks import Floats
from counterplay.core.cooperative.game import Game
from counterplay.core.mdp import MDP
from counterplay.testing.episodes import EnvCase, RandomPlay, require

Draw = tuple[Floats, int]  # the model's probabilities, and the outcome that the environment gave


def steps_follow_the_model(case: EnvCase, draws: int = 3000) -> None:
    """Transition rows sum to one, and sampled steps match them within five standard errors."""
    play = RandomPlay(case)
    play.reset(0)
    instance = getattr(play.env.unwrapped, "instance", None)
    if hasattr(instance, "transitions"):
        sums = instance.transitions.sum(axis=-1)  # type: ignore[union-attr]
        require(np.allclose(sums, 1, rtol=0, atol=1e-12), "transition rows must sum to one")
    sampler = _sampler(case.api, instance)
    if sampler is None:
        return
    seen: list[Draw] = []
    while len(seen) < draws:
        seen += sampler(play, play.reset(len(seen)))
    chances, outcomes = np.array([row for row, _ in seen]), [outcome for _, outcome in seen]
    require(chances[range(len(seen)), outcomes].all(), "a step must never be impossible")
    # Each statistic is a martingale: the outcome's own chance, its index, and a random feature.
    labels = np.arange(chances.shape[1])
    for feature in (chances, labels, np.random.default_rng(0).random(len(labels))):
        feature = np.broadcast_to(feature, chances.shape)
        centred = feature - (chances * feature).sum(axis=1, keepdims=True)
        drift, variance = centred[range(len(seen)), outcomes].sum(), (chances * centred**2).sum()
        require(abs(drift) <= 5 * np.sqrt(variance) + 1e-6, "steps must follow the model")


def _sampler(api: str, instance: Any) -> Callable[[RandomPlay, Any], Iterator[Draw]] | None:
    if api == "gymnasium" and isinstance(instance, MDP):
        return _walk
    if api == "gymnasium" and hasattr(instance, "matrix_at"):
        return _duels
    if isinstance(instance, Arms) and instance.noise is None:
        return _pulls
    if isinstance(instance, Adversary) and instance.coins:
        return _pulls
    if isinstance(instance, Game):
        return {"parallel": _joint_walk, "aec": _drive}.get(api)
    return None


def _row(play: RandomPlay, state: int, *actions: int) -> Floats:
    model = play.env.unwrapped.instance
    shape = model.shape if len(actions) == 2 else (model.states, model.actions)
    return model.transitions[[np.ravel_multi_index((state, *actions), shape)]].toarray()[0]


def _walk(play: RandomPlay, shown: Any) -> Iterator[Draw]:
    while not play.ended:
        action = play.sample()
        row, shown = _row(play, shown[0], action), play.step(action)
        yield row, shown[0]


def _joint_walk(play: RandomPlay, shown: Any) -> Iterator[Draw]:
    while not play.ended:
        actions = play.sample()
        row, shown = _row(play, shown[0]["leader"], *actions.values()), play.step(actions)
        yield row, shown[0]["leader"]


def _drive(play: RandomPlay, shown: Any) -> Iterator[Draw]:
    while not play.ended:
        action, agent = play.sample(), play.env.agent_selection
        state, *commitment = play.env.observe("follower")
        play.step(action)
        if agent == "follower":
            yield _row(play, state, commitment[state], action), play.env.observe("follower")[0]


def _pulls(play: RandomPlay, shown: Any) -> Iterator[Draw]:
    env = play.env.unwrapped
    while not play.ended:
        arm, model = play.sample(), env.instance
        if isinstance(model, Arms):
            chance = model.means[arm]
        else:
            chance = model.rewards[np.searchsorted(model.ends, env.t, side="right"), arm]
        yield np.array([1 - chance, chance]), int(play.step(arm)[1])


def _duels(play: RandomPlay, shown: Any) -> Iterator[Draw]:
    env = play.env.unwrapped
    while not play.ended:
        first, second = action = play.sample()
        chance = env.instance.matrix_at(env.t)[first, second]
        yield np.array([1 - chance, chance]), int(np.ravel(play.step(action)[0])[0])
