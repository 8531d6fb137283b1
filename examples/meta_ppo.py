"""PPO learns how to explore on a Meta ID, and is scored on instances that it has not seen.

python examples/meta_ppo.py BanditMeta-v0 [STEPS]
"""

import sys

from stable_baselines3 import PPO

import counterplay
from counterplay.wrappers.vec_env import SB3VecEnv


def train(env_id, steps=100_000):
    """The recipe. Its copies take seeds from 1,000,000, which the evaluation does not reach."""
    envs = SB3VecEnv(f"counterplay/{env_id}", num_envs=32)
    model = PPO(
        "MlpPolicy", envs, 1e-3, n_steps=64, batch_size=256, n_epochs=5, gamma=0.9, seed=10**6
    )
    return model.learn(steps)


if __name__ == "__main__":
    name, *steps = sys.argv[1:] or ["BanditMeta-v0"]
    agents = {"ppo": train(name, *map(int, steps)), "random": "random"}
    print(counterplay.evaluate(name, agents, seeds=30).summary()[["agent", "mean", "low", "high"]])
