"""What PPO learns from `observation="vector"` where each episode draws a new instance."""

import time

from stable_baselines3 import PPO

import counterplay
from benchmarks.measuring import Row
from counterplay.wrappers.vec_env import SB3VecEnv

STEPS, SEEDS = 60_000, 100
TRAINING_SEED = 10**6  # far from the seeds that are scored
SETTINGS = {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "learning_rate": 2e-3, "gamma": 0.9}


def measure():
    for name, drawn in ("MazeMakerFollower-v0", {"prizes": 3}), ("TabularMDP-v0", {}):
        arguments, started = drawn | {"observation": "vector"}, time.process_time()
        model = PPO("MlpPolicy", SB3VecEnv(name, 16, **arguments), seed=TRAINING_SEED, **SETTINGS)
        model.learn(STEPS)
        seconds = time.process_time() - started
        results = counterplay.evaluate(name, {"ppo": model, "random": "random"}, SEEDS, arguments)
        table = results.summary().set_index("agent")
        ours, theirs = (
            "{mean:.2f} ({low:.2f} to {high:.2f})".format(**table.loc[agent])
            for agent in ("ppo", "random")
        )
        yield Row(
            f"PPO's regret on unseen instances of `{name}`, × `random`'s",
            table["mean"]["ppo"] / table["mean"]["random"],
            f"{ours} against {theirs}, after {seconds:.0f} s",
        )
