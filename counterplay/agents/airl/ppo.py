"""Policy optimisation by Stable-Baselines3's PPO, for simulators."""

import inspect
import math
from contextlib import closing
from typing import Any

import numpy as np

from counterplay.agents.airl.interfaces import (
    MAX_STEPS,
    Environment,
    Episode,
    Reward,
    RewardLike,
    Steps,
    Visits,
    read_reward,
)
from counterplay.agents.airl.simulation import FixedHorizon, build, default_horizon, discounted
from counterplay.agents.torch_support import draw_seed, require, seeded
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.policies import Model, Policy
from counterplay.core.streams import Purpose, stream

_DEFAULTS = {"policy": "MlpPolicy", "learning_rate": 3e-3, "n_epochs": 4, "ent_coef": 0.01}
_SET_HERE = {"env", "seed", "gamma", "n_steps", "device", "_init_setup_model"}
_BATCHES = 4  # an epoch
_MEMORY = 0.8  # of the running moments that standardise the reward


class PPOOptimiser:
    """PPO on whole episodes of a fixed horizon. Other options go to its constructor.

    Args:
        train_steps: The steps in which a policy is trained afresh. Algorithm 9 instead makes one
            update a round.
        horizon: The steps of an episode then: by default until γᵗ is 0.01, or the time limit.
        episodes: The episodes of one update, run side by side, and those that value a policy.
    """

    def __init__(
        self,
        train_steps: int = 20_000,
        horizon: int | None = None,
        episodes: int = 16,
        **options: Any,
    ) -> None:
        known = set(inspect.signature(require("stable_baselines3").PPO).parameters) - _SET_HERE
        checks.arguments("PPO", options, sorted(known | {"train_steps", "horizon", "episodes"}))
        self.train_steps = checks.integer("train_steps", train_steps, 1)
        self.episodes = checks.integer("episodes", episodes, 2, 1_000)
        longest = MAX_STEPS // self.episodes
        self.horizon = None if horizon is None else checks.integer("horizon", horizon, 1, longest)
        self.options = _DEFAULTS | options

    def train(
        self, environment: Environment, reward: RewardLike, discount: float, seed: int | None = None
    ) -> Model:
        """An SB3 model trained on `reward`, a function of a batch of observations or a table."""
        own_seed = draw_seed(stream(seed, Purpose.TRAINING))
        reward, discount = read_reward("reward", reward), checks.discount(discount)
        with (
            seeded(own_seed),
            closing(self._trained(environment, reward, discount, own_seed)) as done,
        ):
            return done.model

    def visits(
        self, environment: Environment, rewards: list[Reward], discount: float, seed: int
    ) -> list[Visits]:
        """Train a policy on each reward, and roll out its likeliest actions on the same seeds."""
        found = []
        for reward in rewards:
            with seeded(seed), closing(self._trained(environment, reward, discount, seed)) as done:
                found.append(discounted(done.play(seed + self.episodes), discount))
        return found

    def new_policy(
        self, environment: Environment, lengths: Integers, discount: float, seed: int
    ) -> "PPOPolicy":
        """An untrained policy. It draws from the global generators: use it under `seeded`."""
        return PPOPolicy(environment, lengths, discount, seed, self.episodes, self.options)

    def _trained(
        self, environment: Environment, reward: Reward, discount: float, seed: int
    ) -> "PPOPolicy":
        horizon = self.horizon or default_horizon(environment, discount, self.episodes)
        policy = self.new_policy(environment, np.array([horizon]), discount, seed)
        for _ in range(math.ceil(self.train_steps / (horizon * self.episodes))):
            policy.collect()
            policy.improve(reward)
        return policy


class PPOPolicy:
    """PPO with its two phases apart, so that the reward can change between them."""

    def __init__(
        self,
        environment: Environment,
        lengths: Integers,
        discount: float,
        seed: int,
        episodes: int,
        options: dict[str, Any],
    ) -> None:
        sb3, horizon = require("stable_baselines3"), int(lengths.max())
        self._envs = [FixedHorizon(build(environment), horizon) for _ in range(episodes)]
        if len({id(env.unwrapped) for env in self._envs}) < episodes:
            raise ValueError("a factory must build a new environment each time, got the same one")
        self.observation_space = self._envs[0].observation_space
        self.action_space = self._envs[0].action_space
        self._vector = sb3.common.vec_env.DummyVecEnv([lambda env=env: env for env in self._envs])
        batches = math.gcd(horizon * episodes, _BATCHES) if horizon * episodes >= 8 else 1
        settings = {"batch_size": horizon * episodes // batches} | options
        try:
            self.model = sb3.PPO(
                env=self._vector,
                seed=seed,
                gamma=discount,
                n_steps=horizon,
                device="cpu",
                **settings,
            )
        except Exception as error:  # a bad space or setting shows as almost any error
            raise ValueError(f"PPO cannot be built: {error}") from error
        self.model.set_logger(sb3.common.logger.Logger(None, []))
        self.model.learn(0)  # resets the environments
        self._callback = sb3.common.callbacks.CallbackList([])
        self._callback.init_callback(self.model)
        self._lengths, self._rounds = lengths, 0
        self._moments = np.zeros(3)

    def collect(self) -> Steps:
        """Run an episode in each simulator, and keep of it as much as a demonstration shows."""
        model = self.model
        model.collect_rollouts(self._vector, self._callback, model.rollout_buffer, model.n_steps)
        turns = self._rounds * len(self._envs) + np.arange(len(self._envs))
        self._rounds += 1
        return Steps.join(
            Steps(env.episode[0][:length], env.episode[1][:length], env.episode[0][1 : length + 1])
            for env, length in zip(self._envs, self._lengths.take(turns, mode="wrap"), strict=True)
        )

    def log_probabilities(self, steps: Steps) -> Floats:
        """log π(a | s) of each step."""
        torch, policy = require(), self.model.policy
        actions = torch.as_tensor(steps.actions, dtype=torch.float32)
        if self.action_space.shape:
            actions = actions.reshape(len(actions), -1)
        with torch.no_grad():
            distribution = policy.get_distribution(policy.obs_to_tensor(steps.observations)[0])
            return distribution.log_prob(actions).numpy()

    def choose(self, observations: np.ndarray) -> np.ndarray:
        """Draw an action for each observation."""
        return self.model.predict(observations)[0]

    def improve(self, reward: Reward) -> None:
        """Pay the episodes just collected, and make one update."""
        torch, buffer, count = require(), self.model.rollout_buffer, len(self._envs)
        rewards = reward(np.concatenate([env.episode[0][:-1] for env in self._envs]))
        # The buffer already holds the value of going on beyond the horizon.
        buffer.rewards += self._standardised(rewards).reshape(count, -1).T
        buffer.compute_returns_and_advantage(torch.zeros(count), np.ones(count, bool))
        self.model.train()

    def play(self, seed: int) -> list[Episode]:
        """One episode of the likeliest actions in each simulator. It ends the training."""
        self._vector.seed(seed)
        observations, choose = self._vector.reset(), Policy(self.model)
        for _ in range(self.model.n_steps):
            observations, *_ = self._vector.step(choose(observations))
        return [env.episode for env in self._envs]

    def close(self) -> None:
        """Close the simulators."""
        self._vector.close()

    def _standardised(self, rewards: Floats) -> Floats:
        """Rewards whose values are of order 1, whatever their own offset and scale."""
        self._moments = _MEMORY * self._moments + [1, rewards.mean(), (rewards**2).mean()]
        mean, square = self._moments[1:] / self._moments[0]
        spread = math.sqrt(max(square - mean**2, 1e-12 * square, 1e-200))
        return (rewards - mean) / spread * (1 - self.model.gamma)
