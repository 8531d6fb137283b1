"""Stable-Baselines3 vendors against a mechanism: PPO in one seat, and one PPO in all seats."""

import sys

import gymnasium as gym
import numpy as np
import pettingzoo
import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import counterplay  # noqa: F401

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
MARKET = {"mechanism": "ucb-s", "horizon": 50_000}
# An epoch does not depend on the one before, so nothing is discounted into it.
SETTINGS = {"gamma": 0, "n_steps": 64, "learning_rate": 1e-3, "policy_kwargs": {"log_std_init": -1}}

env = gym.make("counterplay/ClickVendor-v0", **MARKET)
model = PPO(
    "MlpPolicy", gym.wrappers.TransformReward(env, lambda r: r / 50_000), seed=0, **SETTINGS
)
model.learn(STEPS)
observation, _ = env.reset(seed=0)
for _ in range(5):
    observation = env.step(model.predict(observation, deterministic=True)[0])[0]
print(f"One seat: rate {observation[1]:.2f}, where 0.825 is desired")

game = pettingzoo.make("parallel", "counterplay/ClickMarket-v0", **MARKET)
seats = supersuit.pettingzoo_env_to_vec_env_v1(game)
seats = supersuit.concat_vec_envs_v1(seats, 1, base_class="stable_baselines3")
model = PPO("MlpPolicy", VecNormalize(seats, norm_obs=False, gamma=0), **SETTINGS).learn(STEPS)
observations, _ = game.reset(seed=0)
for _ in range(5):
    rates = {v: model.predict(seen, deterministic=True)[0] for v, seen in observations.items()}
    observations = game.step(rates)[0]
print("All seats: rates", np.concatenate(list(rates.values())).round(2))
