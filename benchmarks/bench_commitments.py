"""`aware-planner` against brute force in tiny games, and its memory in a large maze."""

from itertools import product

import gymnasium as gym
import numpy as np

import counterplay
from benchmarks.measuring import Row, peak_megabytes
from tests.reference.commitments import best_value, start_value

GAMES = 200
SIZES = [(4, 3), (5, 3), (6, 3), (8, 2), (5, 4)]  # states and actions: 81 to 1,024 commitments
FOLLOWERS = {
    "Boltzmann": [{"follower": "boltzmann", "beta": beta} for beta in (1, 3, 10)],
    "ε-greedy": [{"follower": "epsilon-greedy", "epsilon": share} for share in (0.1, 0.3, 0.5)],
}
AGENTS = "aware-planner", "aware-planner(search=False)", "joint-optimal"

LARGE_MAZE = """
import gymnasium as gym, counterplay
env = gym.make("counterplay/MazeMaker-v0", size=20, follower="boltzmann")
observation, _ = env.reset(seed=0)
agent = counterplay.make_agent("aware-planner", env, 0)
assert abs(env.step(agent.act(observation))[1] - agent.plan.value) < 1e-9
"""


def shortfalls(followers):
    """`[game, agent]`, the distance from the best commitment, all valued by the slow reference."""
    settings, rows = list(product(SIZES, followers)), []
    for seed in range(GAMES):
        (states, actions), follower = settings[seed % len(settings)]
        env = gym.make("counterplay/StackelbergGame-v0", states=states, actions=actions, **follower)
        observation, _ = env.reset(seed=seed)
        arrays = env.instance.to_arrays()
        plans = [counterplay.make_agent(name, env, seed).act(observation) for name in AGENTS]
        values = [start_value(arrays, plan, env.follower) for plan in plans]
        rows.append(best_value(arrays, env.follower) - np.array(values))
    return np.array(rows)


def measure():
    worse = np.zeros(2, int)
    for name, followers in FOLLOWERS.items():
        gaps = shortfalls(followers)
        found = (gaps < 1e-9).sum(axis=0)
        worse += (gaps[:, :2] > gaps[:, 2:] + 1e-9).sum(axis=0)
        yield Row(
            f"Tiny games in which `aware-planner` finds the best commitment, {name}",
            found[0] / GAMES,
            detail=f"{found[0]} of {GAMES}; with no search {found[1]}, joint optimum {found[2]}",
        )
    yield Row(
        "Tiny games in which it is worse than the joint optimum's commitment",
        worse[0],
        detail=f"of {GAMES * len(FOLLOWERS)}; with no search {worse[1]}",
    )
    yield Row(
        "Peak MB to plan and step in a 20×20 Maze-Maker",
        peak_megabytes(LARGE_MAZE),
        detail="3,200 states, Boltzmann follower",
    )
