"""Frames and pixel observations, against a step of Minigrid under `RGBImgObsWrapper`."""

import time

import gymnasium as gym
import pettingzoo
from minigrid.wrappers import RGBImgObsWrapper

from benchmarks.measuring import cpu_seconds, speedup

STEPS, BATCH = 1_000, 300
PEER = "× Minigrid's `RGBImgObsWrapper`"
FRAMES = (
    "MazeMakerFollower-v0",
    "MazeMakerLeader-v0",
    "MazeMaker-v0",
    "LavaMaze-v0",
    "DesignMaze-v1",
)
PIXELS = (
    ("MazeMakerFollower-v0", {}),
    ("MazeMakerFollower-v0", {"prizes": 3}),
    ("MazeMakerLeader-v0", {}),
    ("LavaMaze-v0", {}),
)


def stepper(env):
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(STEPS)]

    def run():
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return run


def env_steps(name):
    env = gym.make(f"counterplay/{name}", render_mode="rgb_array")
    env.reset(seed=0)
    env.action_space.seed(0)
    while True:
        ended = any(env.step(env.action_space.sample())[2:4])
        yield env
        if ended:
            env.reset()


def game_steps(name):
    game = pettingzoo.make("parallel", f"counterplay/{name}", render_mode="rgb_array")
    game.reset(seed=0)
    while True:
        game.step({seat: game.action_space(seat).sample() for seat in game.agents})
        yield game
        if not game.agents:
            game.reset()


def frame_seconds(steps):
    """The CPU time of a frame: the least of three batches after a warm-up, as the peer's is.

    Random play goes on from batch to batch, so no episode is drawn twice.
    """
    batches = [0.0] * 4
    for number, env in zip(range(len(batches) * BATCH), steps, strict=False):
        started = time.process_time()
        env.render()
        batches[number // BATCH] += time.process_time() - started
    return min(batches[1:]) / BATCH


def measure():
    peer = stepper(RGBImgObsWrapper(gym.make("MiniGrid-DoorKey-8x8-v0")))
    theirs = cpu_seconds(peer, repeats=3)[0] / STEPS
    for name in FRAMES:
        yield speedup(f"`{name}` frame, {PEER}", frame_seconds(env_steps(name)), theirs)
    ours = frame_seconds(game_steps("MazeMaker-v0"))
    yield speedup(f"`MazeMaker-v0` parallel game, frame, {PEER}", ours, theirs)
    for name, arguments in PIXELS:
        env = gym.make(f"counterplay/{name}", observation="pixels", **arguments)
        ours = cpu_seconds(stepper(env), repeats=3)[0] / STEPS
        drawn = " and drawn prizes" * bool(arguments)
        yield speedup(f'`{name}` step with `"pixels"`{drawn}, {PEER}', ours, theirs)
