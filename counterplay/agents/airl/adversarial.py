"""Algorithm 9: adversarial inverse RL (Fu, Luo and Levine, 2018) with multiple environments."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from copy import deepcopy
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from counterplay.agents.airl import checkpoints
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
from counterplay.agents.airl.logs import ExpertSteps, read_expert
from counterplay.agents.airl.optimisers import read_optimiser
from counterplay.agents.torch_support import draw_seed, seeded
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.streams import Purpose, stream
from counterplay.storage.paths import FilePath

if TYPE_CHECKING:
    from counterplay.agents.airl.discriminator import Discriminators

_BATCH = 256  # steps of the expert, and as many of the policy, in each environment and round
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


class AirlSettings(NamedTuple):
    """The options of `airl`."""

    iterations: int = 40
    learning_rate: float | None = None
    penalty: float = 0.1
    updates: int = 5
    memory: int = 20
    averaged: float = 0.0
    centred: bool = False

    @classmethod
    def of(cls, **options: Any) -> "AirlSettings":
        """Validate them."""
        checks.arguments("airl", options, cls._fields)
        iterations, learning_rate, penalty, updates, memory, averaged, centred = cls(**options)
        return cls(
            checks.integer("iterations", iterations, 1, 10**6),
            None if learning_rate is None else checks.positive("learning_rate", learning_rate),
            checks.number("penalty", penalty, 0),
            checks.integer("updates", updates, 1, 1_000),
            checks.integer("memory", memory, 1, 1_000),
            checks.number("averaged", averaged, 0, 1),
            checks.flag("centred", centred),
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
    updates: int = 5,
    memory: int = 20,
    averaged: float = 0.0,
    centred: bool = False,
    callback: Callable[[AirlFit], object] | None = None,
    progress: bool | None = None,
    checkpoint: FilePath | None = None,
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
        updates: Those of the discriminators in a round.
        memory: The rounds for which they are shown a policy's steps.
        averaged: The share of the rounds, the last ones, over which g's parameters are averaged.
            The rounds circle the equilibrium more than they approach it.
        centred: Whether each h_i gets the constant that gives its batch of logits the mean 0. With
            many actions log π is far from 0, and g would otherwise spend its first rounds on that.
        callback: Called after each round with the fit so far. It ends the run by returning False.
        progress: Whether to show a progress bar. By default, on a terminal.
        checkpoint: A folder in which the training is kept, and from which it resumes.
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
    optimiser = read_optimiser(optimiser, "new_policy")
    new_policy, folder = optimiser.new_policy, checkpoints.read_folder(checkpoint)
    settings = AirlSettings.of(
        iterations=iterations,
        learning_rate=learning_rate,
        penalty=penalty,
        updates=updates,
        memory=memory,
        averaged=averaged,
        centred=centred,
    )
    rng = stream(seed, Purpose.TRAINING)

    with seeded(draw_seed(rng)), ExitStack() as cleanup:
        sides = []
        for number, (environment, shown) in enumerate(zip(environments, groups, strict=True)):
            expert = read_expert(f"demonstrations[{number}]", shown, environment, discount, rng)
            policy = new_policy(environment, expert.lengths, discount, draw_seed(rng))
            cleanup.callback(getattr(policy, "close", lambda: None))
            sides.append(_Side(policy, expert, settings.memory))
        training, path = _Training(sides, discount, settings, rng), None
        if folder:
            signatures = [checkpoints.signature(environment) for environment in environments]
            parts = signatures, [side.expert for side in sides], discount, settings, optimiser
            path = checkpoints.file_for(folder, "airl", *parts, rng.bit_generator.state)
        rounds = checkpoints.rounds(training, settings.iterations, path, "AIRL", progress)
        for _ in cleanup.enter_context(closing(rounds)):
            training.round()
            if callback is not None:
                answer = callback(deepcopy(training.fit()))
                if isinstance(answer, bool | np.bool_) and not answer:
                    break
    return training.fit()


class _Training:
    """Algorithm 9 under way."""

    def __init__(
        self,
        sides: list["_Side"],
        discount: float,
        settings: AirlSettings,
        rng: np.random.Generator,
    ) -> None:
        self.sides, self.discount, self.settings, self.rng = sides, discount, settings, rng
        self.losses: list[float] = []

    def round(self) -> None:
        """Lines 4 to 7."""
        batches = [side.collect(self.rng) for side in self.sides]  # line 4
        if not self.losses:
            self._begin(np.concatenate([batch.observations for batch in batches]))
        chances = [
            side.policy.log_probabilities(batch)
            for side, batch in zip(self.sides, batches, strict=True)
        ]
        self.losses.append(
            self.discriminators.fit(batches, chances, self.settings.updates)
        )  # line 5
        reward = self.discriminators.current_reward()  # line 6
        for side in self.sides:
            side.policy.improve(reward)  # line 7
        if len(self.losses) > (1 - self.settings.averaged) * self.settings.iterations:
            self.discriminators.add_to_mean()

    def fit(self) -> AirlFit:
        """The result so far."""
        return AirlFit(self.discriminators.mean_reward(), np.array(self.losses))

    def state(self, finished: bool) -> checkpoints.State | None:
        """With policies that cannot give theirs, only a finished training is kept."""
        if not (finished or all(hasattr(side.policy, "restore") for side in self.sides)):
            return None
        return {
            "examples": self._examples,
            "discriminators": self.discriminators.state(),
            "losses": self.losses,
            "rng": self.rng.bit_generator.state,
            "sides": [] if finished else [side.state() for side in self.sides],
        }

    def restore(self, state: checkpoints.State) -> None:
        """Go on from a checkpoint."""
        self._begin(state["examples"])
        self.discriminators.restore(state["discriminators"])
        self.losses, self.rng.bit_generator.state = state["losses"], state["rng"]
        for side, own in zip(self.sides, state["sides"], strict=False):
            side.restore(own)

    def _begin(self, examples: np.ndarray) -> None:
        self._examples = examples
        self.discriminators = _discriminators(self.sides, examples, self.discount, self.settings)


class _Side:
    """One environment: its policy, the expert's steps, and the policy's recent steps."""

    def __init__(self, policy: TrainablePolicy, expert: ExpertSteps, memory: int) -> None:
        self.policy, self.expert = policy, expert
        self._totals = expert.weights.cumsum()
        self._recent: deque[Steps] = deque(maxlen=memory)

    def collect(self, rng: np.random.Generator) -> Steps:
        """Run the policy, and draw a batch: the expert's steps, and then as many of its own."""
        self._recent.append(self.policy.collect())
        own = Steps.join(self._recent)
        return Steps.join([self._shown(rng), own.take(_shuffled(len(own.actions), rng))])

    def state(self) -> checkpoints.State:
        """What a checkpoint holds."""
        return {"policy": self.policy.state(), "recent": list(self._recent)}  # type: ignore[attr-defined]

    def restore(self, state: checkpoints.State) -> None:
        """Go on from a checkpoint."""
        self.policy.restore(state["policy"])  # type: ignore[attr-defined]
        self._recent.extend(Steps(*steps) for steps in state["recent"])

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
    sides: list[_Side], examples: np.ndarray, discount: float, settings: AirlSettings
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
        examples,
        discount,
        settings.learning_rate or (0.05 if tabular else 0.003),
        settings.penalty / steps.sum(),
        settings.centred,
    )
