"""PPO learns to assist on `MazeMakerAssist-v0`, and is scored on levels that it has not seen.

python examples/assist_ppo.py [STEPS] [LEVELS]
"""

import sys

from stable_baselines3 import PPO

import counterplay
from counterplay.wrappers.vec_env import SB3VecEnv

TRAINING_LEVELS = range(1_000_000, 1_020_000)  # an evaluation's seeds draw the levels from 0 on
RECIPE = {
    "learning_rate": lambda left: 3e-3 * left,
    "n_steps": 40,
    "batch_size": 2048,
    "n_epochs": 3,
    "gamma": 0.9,
    "gae_lambda": 0.6,
    "ent_coef": 0.003,
}


def train(steps=6_000_000, seed=0):
    """A policy with no memory, on the features of `observation="vector"`."""
    envs = SB3VecEnv("counterplay/MazeMakerAssist-v0", 512, instance_seed=TRAINING_LEVELS)
    return PPO("MlpPolicy", envs, seed=seed, **RECIPE).learn(steps)


if __name__ == "__main__":
    steps, levels = map(int, [*sys.argv[1:], *[6_000_000, 500][len(sys.argv) - 1 :]])
    agents = [{"ppo": train(steps)}, "prior-assistant", "bayes-assistant"]
    results = counterplay.evaluate("MazeMakerAssist-v0", agents, seeds=levels)
    print(results.summary()[["agent", "mean", "low", "high", "mode"]])
