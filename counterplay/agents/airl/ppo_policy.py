"""One policy that Stable-Baselines3's PPO improves, round by round."""

import math
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from counterplay.agents.airl import checkpoints
from counterplay.agents.airl.interfaces import (
    Environment,
    Episode,
    Reward,
    Steps,
)
from counterplay.agents.airl.rollouts import Chooser, likeliest_actions, roll_out, simulators
from counterplay.agents.airl.simulation import FixedHorizon
from counterplay.agents.airl.weights import restore, state_of
from counterplay.agents.torch_support import require
from counterplay.core.checks import Floats, Integers

_BATCHES = 4  # an epoch
_MEMORY = 0.8  # of the running moments that standardise the reward


class PPOPolicy:
    """PPO with its two phases apart, so that the reward can change between them.

    Stable-Baselines3 makes the updates. The episodes are played here, since its own loop takes
    longer over a step than most simulators do.
    """

    def __init__(
        self,
        environment: Environment,
        lengths: Integers,
        discount: float,
        seed: int,
        episodes: int,
        options: dict[str, Any],
        standardise: bool = False,
    ) -> None:
        sb3, horizon = require("stable_baselines3"), int(lengths.max())
        self._cleanup = ExitStack()
        self._envs = self._cleanup.enter_context(simulators(environment, episodes))
        self.observation_space = self._envs[0].observation_space
        self.action_space = self._envs[0].action_space
        wrapped = [partial(FixedHorizon, env, horizon) for env in self._envs]
        batches = math.gcd(horizon * episodes, _BATCHES) if horizon * episodes >= 8 else 1
        settings: dict[str, Any] = {"batch_size": horizon * episodes // batches} | options
        try:
            if settings["policy"] == "MlpPolicy":
                settings["policy_kwargs"] = self._network(
                    settings.get("policy_kwargs") or {}, standardise
                )
            self.model = sb3.PPO(
                env=sb3.common.vec_env.DummyVecEnv(wrapped),
                seed=seed,
                gamma=discount,
                n_steps=horizon,
                device="cpu",
                **settings,
            )
        except Exception as error:  # a bad space or setting shows as almost any error
            raise ValueError(f"PPO cannot be built: {error}") from error
        self.model.set_logger(sb3.common.logger.Logger(None, []))
        self._lengths, self._rounds = lengths, 0
        self._moments, self._rng = np.zeros(3), np.random.default_rng(seed)

    def run(self) -> None:
        """Play an episode in each simulator."""
        own_seed, *seeds = self._rng.integers(2**31, size=1 + len(self._envs)).tolist()
        torch, draw, drawn = require(), self._sampler(), []
        torch.default_generator.manual_seed(own_seed)
        np.random.seed(own_seed)  # by which the update shuffles

        def choose(observations: np.ndarray) -> np.ndarray:
            drawn.append(draw(observations))
            return self._legal(drawn[-1])

        self.model.policy.set_training_mode(False)
        with torch.no_grad():
            if self.model.use_sde:
                self.model.policy.reset_noise(len(self._envs))
            self._played = roll_out(self._envs, choose, self.model.n_steps, seeds)
        self._drawn = np.array(drawn)

    def collect(self) -> Steps:
        """Run the policy, and keep of each episode as much as a demonstration shows."""
        self.run()
        turns = self._rounds * len(self._envs) + np.arange(len(self._envs))
        self._rounds += 1
        seen, taken, _ = self._played
        kept = np.arange(len(taken))[:, None] < self._lengths.take(turns, mode="wrap")
        return Steps(seen[:-1][kept], taken[kept], seen[1:][kept])

    def log_probabilities(self, steps: Steps) -> Floats:
        """log π(a | s) of each step."""
        with require().no_grad():
            distribution = self.model.policy.get_distribution(self._tensor(steps.observations))
            return distribution.log_prob(self._action_tensor(steps.actions)).numpy()

    def choose(self, observations: np.ndarray) -> np.ndarray:
        """Draw an action for each observation."""
        with require().no_grad():
            return self._legal(self._sampler()(observations))

    def improve(self, reward: Reward | None) -> None:
        """Pay the episodes just played, by default as the simulators did, and make one update."""
        seen, _, paid = self._played
        flat = seen[:-1].reshape(paid.size, *seen.shape[2:])
        rewards = paid if reward is None else reward(flat).reshape(paid.shape)
        self._fill(flat, self._standardised(rewards))
        self.model.train()
        policy = self.model.policy
        for extractor in {policy.pi_features_extractor, policy.vf_features_extractor}:
            if hasattr(extractor, "see"):
                extractor.see(flat)

    def play(self, seed: int) -> list[Episode]:
        """One episode of the likeliest actions in each simulator."""
        seeds = range(seed, seed + len(self._envs))
        choose = likeliest_actions(self.model, len(self._envs))
        return roll_out(self._envs, choose, self.model.n_steps, seeds).episodes()

    def state(self, finished: bool = False) -> checkpoints.State:
        """What a checkpoint holds."""
        return {
            "network": state_of(self.model.policy, self.model.policy.optimizer),
            "rounds": self._rounds,
            "moments": self._moments,
            "rng": self._rng.bit_generator.state,
        }

    def restore(self, state: checkpoints.State) -> None:
        """Go on from a checkpoint."""
        restore(self.model.policy, self.model.policy.optimizer, state["network"])
        self._rounds, self._moments = state["rounds"], state["moments"]
        self._rng.bit_generator.state = state["rng"]

    def close(self) -> None:
        """Close the simulators."""
        self._cleanup.close()

    def _network(self, given: dict[str, Any], standardise: bool) -> dict[str, Any]:
        """The options of the policy."""
        from counterplay.agents.airl.features import standardising

        usual = standardising(self.observation_space) if standardise else {}
        if "optimizer_class" not in given:
            usual["optimizer_kwargs"] = {"eps": 1e-5, "fused": True}
        return usual | given

    def _sampler(self) -> Chooser:
        """Draws actions, not yet within their bounds, until the policy next changes."""
        from counterplay.agents.airl.features import quick_sampler

        policy = self.model.policy
        return quick_sampler(policy, self._rng) or (
            lambda seen: policy.get_distribution(self._tensor(seen)).sample().numpy()
        )

    def _legal(self, drawn: np.ndarray) -> np.ndarray:
        space: Any = self.action_space
        actions = drawn.reshape(len(drawn), *space.shape)
        if isinstance(space, spaces.Box):
            if self.model.use_sde and self.model.policy.squash_output:
                return self.model.policy.unscale_action(actions)
            actions = np.minimum(np.maximum(actions, space.low), space.high)
        return actions.astype(space.dtype, copy=False)

    def _fill(self, observations: np.ndarray, rewards: Floats) -> None:
        """Give the update its buffer. An episode is worth the value of going on beyond its end."""
        policy, buffer = self.model.policy, self.model.rollout_buffer
        seen, drawn = self._tensor(observations), self._drawn.reshape(len(observations), -1)
        with require().no_grad():
            values, chances, _ = policy.evaluate_actions(seen, self._action_tensor(drawn))
            beyond = policy.predict_values(self._tensor(self._played.observations[-1]))
        buffer.reset()
        for name, column in {
            "observations": seen.numpy(),
            "actions": drawn,
            "values": values.numpy(),
            "log_probs": chances.numpy(),
            "rewards": rewards,
        }.items():
            getattr(buffer, name)[...] = column.reshape(getattr(buffer, name).shape)
        buffer.full = True
        buffer.compute_returns_and_advantage(beyond, np.zeros(len(self._envs), bool))

    def _tensor(self, observations: np.ndarray) -> Any:
        return self.model.policy.obs_to_tensor(observations)[0]

    def _action_tensor(self, actions: np.ndarray) -> Any:
        shape = (len(actions), -1) if self.action_space.shape else (-1,)
        return require().as_tensor(actions.reshape(shape).astype(np.float32))

    def _standardised(self, rewards: Floats) -> Floats:
        """Rewards whose values are of order 1, whatever their own offset and scale."""
        self._moments = _MEMORY * self._moments + [1, rewards.mean(), (rewards**2).mean()]
        mean, square = self._moments[1:] / self._moments[0]
        spread = math.sqrt(max(square - mean**2, 1e-12 * square, 1e-200))
        return (rewards - mean) / spread * (1 - self.model.gamma)
