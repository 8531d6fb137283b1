"""Algorithm 8: environment design with arbitrary environments."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from counterplay.agents.airl.interfaces import (
    MAX_DISCOUNT,
    Environment,
    Evaluator,
    Reward,
    RewardLike,
    listed,
    read_environments,
    read_reward,
)
from counterplay.agents.airl.optimisers import read_optimiser
from counterplay.agents.airl.workers import Workers
from counterplay.agents.torch_support import draw_seed
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.streams import Purpose, stream

_ROUNDING = 1e-9  # values that differ by less than this share of their size are equal


class Selection(NamedTuple):
    """The environment in which the best guess is expected to do worst.

    Attributes:
        choice: Its place in the list; the first, if several are equal.
        bayesian_regrets: `[environment]`, the mean of the losses, each over its reward's scale if
            they are normalised.
        losses: `[environment, reward]`, V*_R − V^π_R, where π is optimal for the best guess.
    """

    choice: int
    bayesian_regrets: Floats
    losses: Floats


def select_environment(
    environments: Iterable[Environment],
    rewards: Iterable[RewardLike],
    best_guess: RewardLike,
    discount: float,
    optimiser: str | Evaluator = "exact",
    seed: int | None = None,
    *,
    normalise: bool = False,
    workers: Workers | None = None,
) -> Selection:
    """Algorithm 8. It optimises `len(rewards) + 1` policies in each environment.

    V*_R is the most that any of those policies earns under R, so that no loss is negative where
    the optimiser is only approximate.

    Args:
        environments: Functions that build Gymnasium environments, or `MDP`s.
        rewards: R_1 … R_k, each a function from observations `[n, …]` to `[n]`, or a table `[s]`.
        best_guess: R̄, in the same form.
        discount: γ.
        optimiser: `"exact"`, `"planner"`, `"ppo"`, a `PPOOptimiser` or a `Trainer`.
        normalise: Divide each reward's losses by its own scale: the range of its V*_R and V^π_R
            over the environments. Rewards that AIRL has learned have no scale in common.
        workers: Where the environments are solved, and their results kept.
    """
    environments, given = read_environments(environments), listed("rewards", rewards)
    functions = [read_reward(f"rewards[{number}]", reward) for number, reward in enumerate(given)]
    guess, normalise = read_reward("best_guess", best_guess), checks.flag("normalise", normalise)
    discount = checks.number("discount", discount, 0, MAX_DISCOUNT)
    optimiser, workers = read_optimiser(optimiser, "visits"), Workers.of(workers)
    terms = discount, optimiser, draw_seed(stream(seed, Purpose.TRAINING))

    calls = [partial(_values, each, guess, functions, *terms) for each in environments]
    files = [
        workers.file("values", each, terms, rewards=[best_guess, *given]) for each in environments
    ]
    best, earned = np.stack(workers.run_or_load("Comparing", calls, files), axis=1)  # lines 4 to 7
    losses, scales = best - earned, np.ones(len(functions))
    if normalise:
        ranges = best.max(axis=0) - earned.min(axis=0)
        scales = np.where(ranges > _ROUNDING * abs(best).max(axis=0), ranges, np.inf)
    regrets = (losses / scales).mean(axis=1)  # line 9
    return Selection(int(regrets.argmax()), regrets, losses)


def _values(
    environment: Environment,
    guess: Reward,
    rewards: list[Reward],
    discount: float,
    optimiser: Evaluator,
    seed: int,
) -> Floats:
    """`[(V*_R, V^π_R), reward]` in one environment."""
    policies = optimiser.visits(environment, [guess, *rewards], discount, seed)
    values = np.array([[policy.value(reward) for reward in rewards] for policy in policies])
    return np.array([values.max(axis=0), values[0]])
