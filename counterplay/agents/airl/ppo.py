"""Policy optimisation by Stable-Baselines3's PPO, for simulators."""

import inspect
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.agents.airl import checkpoints
from counterplay.agents.airl.interfaces import (
    MAX_STEPS,
    Environment,
    Reward,
    RewardLike,
    Visits,
    read_reward,
)
from counterplay.agents.airl.ppo_policy import PPOPolicy
from counterplay.agents.airl.simulation import default_horizon, discounted
from counterplay.agents.torch_support import draw_seed, require, seeded
from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.policies import Model
from counterplay.core.streams import Purpose, stream
from counterplay.storage.paths import FilePath

_DEFAULTS = {"policy": "MlpPolicy", "learning_rate": 3e-3, "n_epochs": 4, "ent_coef": 0.01}
_SET_HERE = {"env", "seed", "gamma", "n_steps", "device", "_init_setup_model"}


class PPOOptimiser:
    """PPO on whole episodes of a fixed horizon. Other options go to its constructor.

    Args:
        train_steps: The steps in which a policy is trained afresh. Algorithm 9 instead makes one
            update a round.
        horizon: The steps of an episode then: by default until γᵗ is 0.01, or the time limit.
        episodes: The episodes of one update, run side by side, and those that value a policy.
        standardise: Whether the default network standardises a vector of observations, by all that
            it has seen. That helps unless some of them grow without bound.
    """

    def __init__(
        self,
        train_steps: int = 20_000,
        horizon: int | None = None,
        episodes: int = 16,
        *,
        standardise: bool = False,
        **options: Any,
    ) -> None:
        if options:  # otherwise the extra is needed only to train
            known = set(inspect.signature(require("stable_baselines3").PPO).parameters) - _SET_HERE
            checks.arguments(
                "PPO",
                options,
                sorted(known | {"train_steps", "horizon", "episodes", "standardise"}),
            )
        self.train_steps = checks.integer("train_steps", train_steps, 1)
        self.episodes = checks.integer("episodes", episodes, 2, 1_000)
        longest = MAX_STEPS // self.episodes
        self.horizon = None if horizon is None else checks.integer("horizon", horizon, 1, longest)
        self.standardise = checks.flag("standardise", standardise)
        self.options = _DEFAULTS | options

    def train(
        self,
        environment: Environment,
        reward: RewardLike | None,
        discount: float,
        seed: int | None = None,
        *,
        start: Any = None,
        checkpoint: FilePath | None = None,
        progress: bool | None = None,
    ) -> Model:
        """An SB3 model trained on `reward`: a function of a batch of observations, or a table.

        Args:
            reward: None trains on the environment's own.
            start: A model that this optimiser trained, or its `policy`, to begin with. Its
                actions get their first noise back, so that it explores again.
            checkpoint: A folder in which the training is kept, and from which it resumes.
            progress: Whether to show a progress bar. By default, on a terminal.
        """
        own_seed = draw_seed(stream(seed, Purpose.TRAINING))
        paying = None if reward is None else read_reward("reward", reward)
        weights, path = start and getattr(start, "policy", start).state_dict(), None
        if folder := checkpoints.read_folder(checkpoint):
            begun = weights and [tensor.numpy() for tensor in weights.values()]
            parts = checkpoints.signature(environment, reward), discount, own_seed, self, begun
            path = checkpoints.file_for(folder, "ppo", *parts)
        with self._untrained(environment, checks.discount(discount), own_seed) as policy:
            if weights:
                weights.pop("log_std", None)
                policy.model.policy.load_state_dict(weights, strict=False)
            self._improve(policy, paying, path, progress)
            return policy.model

    def visits(
        self, environment: Environment, rewards: list[Reward], discount: float, seed: int
    ) -> list[Visits]:
        """Train a policy on each reward, and roll out its likeliest actions on the same seeds."""
        found = []
        for reward in rewards:
            with self._untrained(environment, discount, seed) as policy:
                self._improve(policy, reward, None, False)
                found.append(discounted(policy.play(seed + self.episodes), discount))
        return found

    def new_policy(
        self, environment: Environment, lengths: Integers, discount: float, seed: int
    ) -> PPOPolicy:
        """An untrained policy. It draws from the global generators: use it under `seeded`."""
        return PPOPolicy(
            environment, lengths, discount, seed, self.episodes, self.options, self.standardise
        )

    def contents_for_key(self) -> dict[str, Any]:
        """What a checkpoint knows it by."""
        return vars(self)

    @contextmanager
    def _untrained(
        self, environment: Environment, discount: float, seed: int
    ) -> Iterator[PPOPolicy]:
        require("stable_baselines3")
        lengths = np.array([self.horizon or default_horizon(environment, discount, self.episodes)])
        with seeded(seed), closing(self.new_policy(environment, lengths, discount, seed)) as policy:
            yield policy

    def _improve(
        self, policy: PPOPolicy, reward: Reward | None, path: Path | None, progress: bool | None
    ) -> None:
        count = math.ceil(self.train_steps / (policy.model.n_steps * self.episodes))
        for number in checkpoints.rounds(policy, count, path, "PPO", progress):
            policy.model._current_progress_remaining = 1 - number / count  # for schedules
            policy.run()
            policy.improve(reward)
