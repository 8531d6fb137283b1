"""A step through `gym.make`, resets included, against Gymnasium's own tabular environment."""

import gymnasium as gym

from benchmarks.measuring import cpu_seconds, speedup

STEPS = 50_000


def stepper(env_id):
    env = gym.make(env_id)
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(STEPS)]

    def run():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return run


def measure():
    for name in ("MazeMakerFollower-v0", "DuelingBandit-v0"):
        ours, theirs = cpu_seconds(stepper(f"counterplay/{name}"), stepper("FrozenLake-v1"))
        yield speedup(f"`{name}` step, × `FrozenLake-v1`", ours / STEPS, theirs / STEPS)
