"""One PPO plays both sides of a prisoner's dilemma, through SuperSuit."""

import sys

import pettingzoo
import supersuit
from stable_baselines3 import PPO

import counterplay  # noqa: F401

game = pettingzoo.make(
    "parallel", "counterplay/MatrixGame-v0", payoffs="prisoners-dilemma", horizon=32
)
seats = supersuit.pettingzoo_env_to_vec_env_v1(game)
seats = supersuit.concat_vec_envs_v1(seats, 4, base_class="stable_baselines3")
model = PPO("MlpPolicy", seats, n_steps=32, gamma=0.5)
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)

observations, _ = game.reset(seed=0)
while game.agents:
    actions = {name: model.predict(seen)[0] for name, seen in observations.items()}
    observations, *_ = game.step(actions)
print("Average play:", game.average_play().round(2), sep="\n")
