"""Algorithm 8: environment design with arbitrary environments."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from counterplay.agents.airl.interfaces import (
    MAX_DISCOUNT,
    Environment,
    Evaluator,
    RewardLike,
    listed,
    read_environments,
    read_reward,
)
from counterplay.agents.airl.optimisers import read_optimiser
from counterplay.agents.torch_support import draw_seed
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.streams import Purpose, stream


class Selection(NamedTuple):
    """The environment in which the best guess is expected to do worst.

    Attributes:
        choice: Its place in the list; the first, if several are equal.
        bayesian_regrets: `[environment]`, the mean of the losses.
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
) -> Selection:
    """Algorithm 8. It optimises `len(rewards) + 1` policies in each environment.

    V*_R is the most that any of those policies earns under R, so that no loss is negative where
    the optimiser is only approximate.

    Args:
        environments: Functions that build Gymnasium environments, or `MDP`s.
        rewards: R_1 … R_k, each a function from observations `[n, …]` to `[n]`, or a table `[s]`.
        best_guess: R̄, in the same form.
        discount: γ.
        optimiser: `"exact"`, `"ppo"`, a `PPOOptimiser` or a `Trainer`.
    """
    environments = read_environments(environments)
    functions = [
        read_reward(f"rewards[{number}]", reward)
        for number, reward in enumerate(listed("rewards", rewards))
    ]
    best_guess = read_reward("best_guess", best_guess)
    discount = checks.number("discount", discount, 0, MAX_DISCOUNT)
    optimiser = read_optimiser(optimiser, "visits")
    own_seed = draw_seed(stream(seed, Purpose.TRAINING))

    losses = np.empty((len(environments), len(functions)))
    for row, environment in zip(losses, environments, strict=True):
        policies = optimiser.visits(environment, [best_guess, *functions], discount, own_seed)
        values = np.array([[policy.value(reward) for reward in functions] for policy in policies])
        row[:] = values.max(axis=0) - values[0]
    regrets = losses.mean(axis=1)
    return Selection(int(regrets.argmax()), regrets, losses)
