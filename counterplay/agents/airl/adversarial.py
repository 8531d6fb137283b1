"""Algorithm 9: adversarial inverse RL (Fu, Luo and Levine, 2018) with multiple environments."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from copy import deepcopy
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from counterplay import moves
from counterplay.agents.airl.interfaces import (
    MAX_DISCOUNT,
    Demonstrations,
    Environment,
    Optimiser,
    Reward,
    Steps,
    TrainablePolicy,
    listed,
    read_environments,
)
from counterplay.agents.airl.logs import Expert, read_expert
from counterplay.agents.airl.optimisers import read_optimiser
from counterplay.agents.progress import bar
from counterplay.agents.torch_support import draw_seed, seeded
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.streams import Purpose, stream

if TYPE_CHECKING:
    from counterplay.agents.airl.discriminator import Discriminators

_BATCH = 256  # steps of the expert, and as many of the policy, in each environment and round
_UPDATES = 5  # of the discriminators in a round
_MEMORY = 20  # rounds for which a policy's steps are kept
_SHUFFLED = 100_000  # the most steps that are drawn without replacement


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
    demonstrations: Iterable[Demonstrations],
    discount: float,
    optimiser: str | Optimiser = "exact",
    seed: int | None = None,
    *,
    iterations: int = 40,
    learning_rate: float | None = None,
    penalty: float = 0.1,
    callback: Callable[[AirlFit], object] | None = None,
    progress: bool | None = None,
) -> AirlFit:
    """Algorithm 9: learn one state-only reward from demonstrations in several environments.

    Args:
        environments: Functions that build Gymnasium environments, or `MDP`s, with one
            observation space.
        demonstrations: For each environment a list of `(observations, actions, terminated)`.
            Without `terminated` it is read off the environment. Where that shows a tabular model,
            an array of counts `[s, a]` may stand for the list.
        discount: γ.
        optimiser: `"exact"`, `"ppo"` or a `PPOOptimiser`.
        iterations: The rounds of collecting, discriminating and improving.
        learning_rate: Adam's, for the discriminators: 0.05 for Discrete states, and else 0.003.
        penalty: The weight of |parameters|² / 2 beside the cross-entropy summed over the expert's
            steps.
        callback: Called after each round with the fit so far. It ends the run by returning False.
        progress: Whether to show a progress bar. By default, on a terminal.
    """
    environments = read_environments(environments)
    groups = listed("demonstrations", demonstrations)
    if len(groups) != len(environments):
        raise ValueError(
            f"demonstrations must hold a list for each of {len(environments)} environments, "
            f"got {len(groups)}"
        )
    if not (callback is None or callable(callback)):
        raise ValueError(f"callback must be a function, got {checks.shown(callback)}")
    discount = checks.number("discount", discount, 0, MAX_DISCOUNT)
    new_policy = moves.member(read_optimiser(optimiser, "new_policy"), "new_policy")
    settings = Settings.of(iterations=iterations, learning_rate=learning_rate, penalty=penalty)
    rng = stream(seed, Purpose.TRAINING)

    with seeded(draw_seed(rng)), ExitStack() as cleanup:
        sides = []
        for number, (environment, shown) in enumerate(zip(environments, groups, strict=True)):
            expert = read_expert(f"demonstrations[{number}]", shown, environment, discount, rng)
            policy = new_policy(environment, expert.lengths, discount, draw_seed(rng))
            cleanup.callback(getattr(policy, "close", lambda: None))
            sides.append(_Side(policy, expert))
        discriminators, losses = None, []
        rounds = bar(range(settings.iterations), "AIRL", settings.iterations, "round", progress)
        for _ in cleanup.enter_context(rounds):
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
            rounds.set_postfix(loss=losses[-1], refresh=False)
            if callback is not None:
                answer = callback(AirlFit(deepcopy(reward), np.array(losses)))
                if isinstance(answer, bool | np.bool_) and not answer:
                    break
    return AirlFit(reward, np.array(losses))


class _Side:
    """One environment: its policy, the expert's steps, and the policy's recent steps."""

    def __init__(self, policy: TrainablePolicy, expert: Expert) -> None:
        self.policy, self.expert = policy, expert
        self._totals = expert.weights.cumsum()
        self._recent: deque[Steps] = deque(maxlen=_MEMORY)

    def collect(self, rng: np.random.Generator) -> Steps:
        """Run the policy, and draw a batch: the expert's steps, and then as many of its own."""
        self._recent.append(self.policy.collect())
        own = Steps.join(self._recent)
        return Steps.join([self._shown(rng), own.take(_shuffled(len(own.actions), rng))])

    def _shown(self, rng: np.random.Generator) -> Steps:
        """A batch of the expert's steps. After termination its actions are the policy's."""
        total = self._totals[-1]
        if total == len(self._totals) <= _SHUFFLED and (self.expert.weights == 1).all():
            rows = _shuffled(len(self._totals), rng)
        else:
            evenly = (np.arange(_BATCH) + rng.random(_BATCH)) / _BATCH
            rows = np.searchsorted(self._totals, total * evenly)
        steps, after = self.expert.steps.take(rows), rows >= self.expert.logged
        if after.any() and (choose := getattr(self.policy, "choose", None)):
            steps.actions[after] = choose(steps.observations[after])
        return steps


def _shuffled(count: int, rng: np.random.Generator) -> Integers:
    return np.resize(rng.permutation(count), _BATCH)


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
    steps = np.array([side.expert.evidence for side in sides])
    return Discriminators(
        space,
        steps / steps.sum(),
        np.concatenate([batch.observations for batch in batches]),
        discount,
        settings.learning_rate or (0.05 if tabular else 0.003),
        settings.penalty / steps.sum(),
    )
