"""Algorithm 9: adversarial inverse RL (Fu, Luo and Levine, 2018) with multiple environments."""

from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from counterplay import moves
from counterplay.agents.airl.interfaces import (
    MAX_DISCOUNT,
    Environment,
    EpisodeLike,
    Optimiser,
    Reward,
    Steps,
    TrainablePolicy,
    listed,
    read_environments,
)
from counterplay.agents.airl.optimisers import read_optimiser
from counterplay.agents.torch_support import draw_seed, seeded
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.streams import Purpose, stream

if TYPE_CHECKING:
    from counterplay.agents.airl.discriminator import Discriminators

_BATCH = 256  # steps of the expert, and as many of the policy, in each environment and round
_UPDATES = 5  # of the discriminators in a round
_MEMORY = 20  # rounds for which a policy's steps are kept
_PARTS = ("observations", "actions", "observations after the first")


class AirlFit(NamedTuple):
    """The end of Algorithm 9, which has no test of convergence.

    Attributes:
        reward: g, as a function from a batch of observations `[n, …]` to `[n]`.
        losses: `[round]`, the discriminators' cross-entropy before they train on that round's
            batch. It is near log 2 when they cannot tell the policies from the expert.
    """

    reward: Reward
    losses: Floats


class Settings(NamedTuple):
    """The options of `airl`."""

    iterations: int = 40
    learning_rate: float | None = None
    penalty: float = 0.1

    @classmethod
    def of(cls, **options: Any) -> "Settings":
        """Validate them."""
        checks.arguments("airl", options, cls._fields)
        iterations, learning_rate, penalty = cls(**options)
        return cls(
            checks.integer("iterations", iterations, 1, 10**6),
            None if learning_rate is None else checks.positive("learning_rate", learning_rate),
            checks.number("penalty", penalty, 0),
        )


def airl(
    environments: Iterable[Environment],
    demonstrations: Iterable[Iterable[EpisodeLike]],
    discount: float,
    optimiser: str | Optimiser = "exact",
    seed: int | None = None,
    *,
    iterations: int = 40,
    learning_rate: float | None = None,
    penalty: float = 0.1,
) -> AirlFit:
    """Algorithm 9: learn one state-only reward from demonstrations in several environments.

    Args:
        environments: Functions that build Gymnasium environments, or `MDP`s, with one
            observation space.
        demonstrations: For each environment a list of `(observations, actions)`. Without the
            observation that it leads to, the last action is left out.
        discount: γ.
        optimiser: `"exact"`, `"ppo"` or a `PPOOptimiser`.
        iterations: The rounds of collecting, discriminating and improving.
        learning_rate: Adam's, for the discriminators: 0.05 for Discrete states, and else 0.003.
        penalty: The weight of |parameters|² / 2 beside the cross-entropy summed over the expert's
            steps.
    """
    environments = read_environments(environments)
    episodes = _read_episodes(demonstrations, len(environments))
    discount = checks.number("discount", discount, 0, MAX_DISCOUNT)
    new_policy = moves.member(read_optimiser(optimiser, "new_policy"), "new_policy")
    settings = Settings.of(iterations=iterations, learning_rate=learning_rate, penalty=penalty)
    rng = stream(seed, Purpose.TRAINING)

    with seeded(draw_seed(rng)), ExitStack() as cleanup:
        sides = []
        for number, (environment, shown) in enumerate(zip(environments, episodes, strict=True)):
            policy = new_policy(environment, _lengths(shown), discount, draw_seed(rng))
            cleanup.callback(getattr(policy, "close", lambda: None))
            sides.append(_Side(policy, shown, f"demonstrations[{number}]"))
        discriminators, losses = None, []
        for _ in range(settings.iterations):
            batches = [side.collect(rng) for side in sides]  # line 4
            discriminators = discriminators or _discriminators(sides, batches, discount, settings)
            chances = [
                side.policy.log_probabilities(batch)
                for side, batch in zip(sides, batches, strict=True)
            ]
            losses.append(discriminators.fit(batches, chances, _UPDATES))  # line 5
            reward = discriminators.current_reward()  # line 6
            for side in sides:
                side.policy.improve(reward)  # line 7
    return AirlFit(reward, np.array(losses))


class _Side:
    """One environment: its policy, the expert's steps, and the policy's recent steps."""

    def __init__(self, policy: TrainablePolicy, episodes: list[Steps], name: str) -> None:
        self.policy = policy
        part_spaces = policy.observation_space, policy.action_space, policy.observation_space
        self.expert = Steps.join(
            Steps(*map(_in_space, [f"{name}[{n}]: {part}" for part in _PARTS], steps, part_spaces))
            for n, steps in enumerate(episodes)
        )
        self._recent: deque[Steps] = deque(maxlen=_MEMORY)

    def collect(self, rng: np.random.Generator) -> Steps:
        """Run the policy, and draw a batch: the expert's steps, and then as many of its own."""
        self._recent.append(self.policy.collect())
        halves = self.expert, Steps.join(self._recent)
        return Steps.join(
            half.take(np.resize(rng.permutation(len(half.actions)), _BATCH)) for half in halves
        )


def _discriminators(
    sides: list[_Side], batches: list[Steps], discount: float, settings: Settings
) -> "Discriminators":
    from counterplay.agents.airl.discriminator import Discriminators

    space = sides[0].policy.observation_space
    tabular = isinstance(space, spaces.Discrete)
    for number, side in enumerate(sides):
        own = side.policy.observation_space
        if own != space and (tabular or type(own) is not type(space) or own.shape != space.shape):
            raise ValueError(
                f"environments[{number}] must observe {checks.shown(space)} as the first does, "
                f"got {checks.shown(own)}"
            )
    steps = np.array([len(side.expert.actions) for side in sides])
    return Discriminators(
        space,
        steps / steps.sum(),
        np.concatenate([batch.observations for batch in batches]),
        discount,
        settings.learning_rate or (0.05 if tabular else 0.003),
        settings.penalty / steps.sum(),
    )


def _read_episodes(
    demonstrations: Iterable[Iterable[EpisodeLike]], count: int
) -> list[list[Steps]]:
    groups = listed("demonstrations", demonstrations)
    if len(groups) != count:
        raise ValueError(
            f"demonstrations must hold a list for each of {count} environments, got {len(groups)}"
        )
    return [_read_group(f"demonstrations[{n}]", group) for n, group in enumerate(groups)]


def _read_group(name: str, episodes: Iterable[EpisodeLike]) -> list[Steps]:
    """Validate a list of `(observations, actions)`, as far as that needs no environment."""
    found = []
    for number, episode in enumerate(listed(name, episodes)):
        where = f"{name}[{number}]"
        if not (isinstance(episode, list | tuple) and len(episode) == 2):
            raise ValueError(
                f"{where} must be (observations, actions), got {checks.shown(episode)}"
            )
        seen, taken = (
            np.atleast_1d(checks.array(f"{where}: {part}", values))
            for part, values in zip(_PARTS, episode, strict=False)
        )
        if len(seen) < 2 or len(seen) - len(taken) not in (0, 1):
            raise ValueError(
                f"{where} must have two observations or more, and as many actions or one fewer, "
                f"got {len(seen)} and {len(taken)}"
            )
        found.append(Steps(seen[:-1], taken[: len(seen) - 1], seen[1:]))
    return found


def _lengths(episodes: list[Steps]) -> Integers:
    return np.array([len(steps.actions) for steps in episodes])


def _in_space(name: str, values: Floats, space: spaces.Space) -> np.ndarray:
    if isinstance(space, spaces.Discrete):
        return checks.indices(name, values, int(space.n))
    assert space.shape is not None
    return checks.array(name, values, (None, *space.shape)).astype(space.dtype)
