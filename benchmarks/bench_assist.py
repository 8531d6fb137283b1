"""`MazeMakerAssist-v0`, with its regret computed, against Minigrid and vector CartPole.

The frames of the other grids are in `bench_pictures`.
"""

import gymnasium as gym
from minigrid.wrappers import RGBImgObsWrapper

from benchmarks.measuring import Row, cpu_seconds, peak_megabytes, speedup

ASSIST, MINIGRID = "counterplay/MazeMakerAssist-v0", "MiniGrid-DoorKey-8x8-v0"
COPIES = 1024
EPISODE = 41  # the calls of a vector environment's `step`, the last of which resets
ALL_LEVELS = f"""
import counterplay, gymnasium as gym
env = gym.make({ASSIST!r}, instance_seed=range(100_000))
for level in range(100_000):
    env.reset(options={{"instance_seed": level}})
"""


def stepper(env, steps):
    """A job of random steps, with the resets and any frames, and its number of steps."""
    env.reset(seed=0)
    env.action_space.seed(0)
    actions, renders = [env.action_space.sample() for _ in range(steps)], env.render_mode

    def run():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if renders:
                env.render()
            if terminated or truncated:
                env.reset()

    return run, steps


def vector_stepper(env_id, episodes, **arguments):
    """The same for all copies at once. A call that only resets them is not counted as a step."""
    envs = gym.make_vec(env_id, COPIES, **arguments)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(EPISODE)] * episodes

    def run():
        for action in actions:
            envs.step(action)

    return run, COPIES * episodes * (EPISODE - (env_id == ASSIST))


def compare(peer_name, peer, jobs):
    runs, counts = zip(peer, *jobs.values(), strict=True)
    theirs, *ours = (time / count for time, count in zip(cpu_seconds(*runs), counts, strict=True))
    for name, own in zip(jobs, ours, strict=True):
        yield speedup(f"{name}, × {peer_name}", own, theirs)


def measure():
    name = "`MazeMakerAssist-v0`"
    jobs = {
        f"{name} step, a new level each episode": stepper(gym.make(ASSIST), 40_000),
        f"The same in {COPIES:,} copies": vector_stepper(ASSIST, 3),
    }
    yield from compare(f"`{MINIGRID}`", stepper(gym.make(MINIGRID), 3_200), jobs)

    on_levels = vector_stepper(ASSIST, 40, instance_seed=range(1000))
    jobs = {f"{COPIES:,} copies on 1,000 levels": on_levels}
    yield from compare("vector `CartPole-v1`", vector_stepper("CartPole-v1", 40), jobs)

    jobs = {f'{name} step with `"pixels"`': stepper(gym.make(ASSIST, observation="pixels"), 4_000)}
    rendered = gym.make(ASSIST, render_mode="rgb_array")
    jobs[f"{name} step and `rgb_array` frame"] = stepper(rendered, 400)
    peer = stepper(RGBImgObsWrapper(gym.make(MINIGRID)), 640)
    yield from compare("Minigrid's `RGBImgObsWrapper`", peer, jobs)

    yield Row("Peak memory with 100,000 solved levels, MB", peak_megabytes(ALL_LEVELS))
