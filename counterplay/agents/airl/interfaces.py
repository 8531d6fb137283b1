"""What Algorithms 8 and 9 ask of environments, rewards and policy optimisers."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.mdp import MDP

MAX_DISCOUNT = 0.9999
MAX_STEPS = 10**7  # held at once

# A function that builds a Gymnasium environment, or a model. Its own reward is never read.
Environment = Callable[[], gymnasium.Env] | MDP
# From a batch of observations `[n, …]` to their rewards `[n]`.
Reward = Callable[[np.ndarray], Floats]
# A reward as a user gives it: such a function, or a table `[s]`.
RewardLike: TypeAlias = Callable[[np.ndarray], ArrayLike] | ArrayLike
# The observations and the actions of an episode. A user may add whether it terminated.
Episode: TypeAlias = tuple[np.ndarray, np.ndarray]
EpisodeLike: TypeAlias = tuple[ArrayLike, ArrayLike] | tuple[ArrayLike, ArrayLike, bool]
# The expert in one environment: episodes, or an array of counts `[s, a]`.
Demonstrations: TypeAlias = Iterable[EpisodeLike] | np.ndarray

Item = TypeVar("Item")


class Steps(NamedTuple):
    """Transitions (s, a, s'), one a row."""

    observations: np.ndarray
    actions: np.ndarray
    following: np.ndarray

    def take(self, rows: Integers) -> "Steps":
        """Some of the rows."""
        return Steps(*(column[rows] for column in self))

    @staticmethod
    def join(parts: Iterable["Steps"]) -> "Steps":
        """All the rows of the parts."""
        return Steps(*map(np.concatenate, zip(*parts, strict=True)))


class Visits(NamedTuple):
    """Where a policy goes, with discounted weights: enough to value it under any reward."""

    observations: np.ndarray
    weights: Floats

    def value(self, reward: Reward) -> float:
        """V^π_R at the start."""
        return float(self.weights @ reward(self.observations))


class TrainablePolicy(Protocol):
    """A policy π_i in its environment P_i, as Algorithm 9 improves it.

    If its choices in a terminal state are not uniform, it also has `choose(observations)`, which
    draws its actions. They stand in for the expert's after termination.

    To resume midway from a checkpoint it needs `state()`, a dict of arrays and numbers, and
    `restore(state)`.
    """

    @property
    def observation_space(self) -> gymnasium.Space:
        """The environment's observations."""

    @property
    def action_space(self) -> gymnasium.Space:
        """The environment's actions."""

    def collect(self) -> Steps:
        """Run the policy for as long as each demonstration ran."""

    def log_probabilities(self, steps: Steps) -> Floats:
        """log π(a | s) of each step."""

    def improve(self, reward: Reward) -> None:
        """Update the policy. It follows a call of `collect`."""


class Evaluator(Protocol):
    """A method of policy optimisation, as far as Algorithm 8 needs one."""

    def visits(
        self, environment: Environment, rewards: list[Reward], discount: float, seed: int
    ) -> list[Visits]:
        """Optimise a policy for each reward, and evaluate it."""


class Optimiser(Evaluator, Protocol):
    """A method of policy optimisation that Algorithm 9 can use too."""

    def new_policy(
        self, environment: Environment, lengths: Integers, discount: float, seed: int
    ) -> TrainablePolicy:
        """A new policy, to be compared with demonstrations of these lengths."""


def listed(name: str, values: Iterable[Item]) -> list[Item]:
    """A list of at least one value."""
    is_list = isinstance(values, Iterable) and not isinstance(values, str)
    if not (is_list and (found := list(values))):
        raise ValueError(f"{name} must be a list of at least one, got {checks.shown(values)}")
    return found


def read_environments(values: Iterable[Environment]) -> list[Environment]:
    """Validate a list of factories or models."""
    environments = listed("environments", values)
    for number, environment in enumerate(environments):
        if not (isinstance(environment, MDP) or callable(environment)):
            raise ValueError(
                f"environments[{number}] must be an MDP or a function that builds a Gymnasium "
                f"environment, got {checks.shown(environment)}"
            )
    return environments


def read_reward(name: str, reward: RewardLike) -> Reward:
    """Turn a function of a batch, or a table `[s]`, into a reward that checks its own results."""
    if callable(reward):
        return lambda batch: checks.array(f"the result of {name}", reward(batch), (len(batch),))
    table = checks.array(name, reward, (None,))

    def look_up(batch: np.ndarray) -> Floats:
        if batch.ndim != 1 or batch.dtype.kind not in "iu":
            raise ValueError(f"{name} must be a function unless states are Discrete, got a table")
        if batch.max() >= len(table):
            raise ValueError(f"{name} must cover state {batch.max()}, got {len(table)} entries")
        return table[batch]

    return look_up


def running(lengths: Integers) -> Floats:
    """`[t]`, the share of all the demonstrations' steps that were taken at each time."""
    return (len(lengths) - np.bincount(lengths).cumsum()[:-1]) / lengths.sum()
