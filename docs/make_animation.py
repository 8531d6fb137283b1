"""Animate `bayes-assistant` for the README: one episode, beside the assistant's beliefs."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import counterplay
from counterplay.envs import tiles
from counterplay.envs.cooperative import maze_pictures

SEED, STEPS = 3, 20


def beliefs(agent, sight):
    """The board as the assistant sees it, with each prize's posterior mean."""
    size, means = agent.rules.size, agent.belief.sum(axis=0) @ agent.rules.orders
    prizes = [
        (*divmod(cell, size), round(float(mean), 1) + 0.0)
        for cell, mean in zip(agent.prizes, means, strict=True)
        if cell in sight.prizes
    ]
    board = maze_pictures.rooms(np.full((size, size), -1), prizes, [divmod(sight.cart, size)])
    return tiles.frame([board], ["What bayes-assistant expects the prizes to be worth"])


def frames():
    env = gym.make("counterplay/MazeMakerAssist-v0", render_mode="rgb_array")
    observation, _ = env.reset(seed=SEED)
    agent = counterplay.make_agent("bayes-assistant", env, seed=SEED)
    for _ in range(STEPS):
        action = agent.act(observation)
        truth, guess = env.render(), beliefs(agent, agent.sight)
        guess = np.pad(guess, ((0, len(truth) - len(guess)), (0, 0), (0, 0)), constant_values=255)
        yield np.hstack([truth, guess])
        if len(agent.sight.prizes) < 2:
            break
        observation, *_ = env.step(action)
        agent.observe(action, None, observation)


if __name__ == "__main__":
    shown = list(frames())
    palette = Image.fromarray(np.vstack(shown)).quantize(64, Image.Quantize.FASTOCTREE)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in shown
    )
    pauses = [1500, *[650] * (len(rest) - 1), 2500]
    path = Path(__file__).parent / "images" / "assistance.gif"
    first.save(path, save_all=True, append_images=rest, duration=pauses, loop=0, optimize=True)
