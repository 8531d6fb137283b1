"""PPO learns how to explore on a Meta ID, and is scored on instances that it has not seen.

python examples/meta_ppo.py BanditMeta-v0 [STEPS]
"""

import sys

from stable_baselines3 import PPO

import counterplay
from counterplay.wrappers.vec_env import SB3VecEnv

RECIPE = {
    "learning_rate": 3e-3,
    "n_steps": 32,
    "batch_size": 1024,
    "n_epochs": 5,
    "gamma": 0.98,
    "gae_lambda": 0.8,
}


def train(env_id, steps=500_000, seed=1_000_000):
    """The copies take seeds from `seed` on, which the evaluation does not reach."""
    envs = SB3VecEnv(f"counterplay/{env_id}", num_envs=128)
    return PPO("MlpPolicy", envs, seed=seed, **RECIPE).learn(steps)


if __name__ == "__main__":
    name, *steps = sys.argv[1:] or ["BanditMeta-v0"]
    agents = {"ppo": train(name, *map(int, steps)), "random": "random"}
    print(counterplay.evaluate(name, agents, seeds=30).summary()[["agent", "mean", "low", "high"]])
