"""Render the manual's pictures of the environments."""

from pathlib import Path

import gymnasium as gym
from matplotlib.image import imsave

import counterplay

PICTURES = {
    "maze-maker": ("MazeMaker-v0", "joint-optimal", 1),
    "stackelberg-game": ("StackelbergGame-v0", "joint-optimal", 1),
    "dueling-bandit": ("DuelingBandit-v0", "dts", 30),
}

for name, (env_id, agent_name, steps) in PICTURES.items():
    env = gym.make(f"counterplay/{env_id}", render_mode="rgb_array")
    observation, _ = env.reset(seed=0)
    agent = counterplay.make_agent(agent_name, env, seed=0)
    for _ in range(steps):
        action = agent.act(observation)
        observation, reward, *_ = env.step(action)
        agent.observe(action, reward, observation)
    imsave(Path(__file__).parent / "images" / f"{name}.png", env.render())
