"""Gymnasium's frozen lake, an expert in it, and logs as a user would keep them."""

import gymnasium
import numpy as np
import pandas as pd

from tests.reference.mdps import optimal_q

GOAL, LIMIT = 15, 100


def lake(slippery=True):
    """`[s, a, s']`."""
    table = gymnasium.make("FrozenLake-v1", is_slippery=slippery).unwrapped.P
    transitions = np.zeros((16, 4, 16))
    for state, action in np.ndindex(16, 4):
        for chance, following, *_ in table[state][action]:
            transitions[state, action, following] += chance
    return transitions


def greedy(transitions, rewards, discount):
    return np.eye(4)[optimal_q(transitions, rewards, discount).argmax(axis=1)]


def noisy_expert(transitions, discount, noise=0.05):
    return (1 - noise) * greedy(transitions, np.eye(16)[GOAL], discount) + noise / 4


def success(transitions, policy):
    """The chance of reaching the goal within the time limit."""
    return np.linalg.matrix_power(np.einsum("sa,sat->st", policy, transitions), LIMIT)[0, GOAL]


def logs(policy, episodes, seed, slippery=True, limit=LIMIT):
    """Episodes `(states, actions, terminated)`, each stopped when the environment says so."""
    env = gymnasium.make("FrozenLake-v1", is_slippery=slippery, max_episode_steps=limit)
    rng, totals, found = np.random.default_rng(seed), policy.cumsum(axis=1), []
    for number in range(episodes):
        states, actions = [env.reset(seed=seed * episodes + number)[0]], []
        terminated = cut = False
        while not (terminated or cut):
            actions.append(int(totals[states[-1]].searchsorted(rng.random())))
            state, _, terminated, cut, _ = env.step(actions[-1])
            states.append(state)
        found.append((states, actions, terminated))
    return found


def counts(episodes):
    """`[s, a]`."""
    found = np.zeros((16, 4))
    for states, actions, *_ in episodes:
        np.add.at(found, (states[: len(actions)], actions), 1)
    return found


def table(episodes):
    """A row a step, with every column that `infer` reads."""
    return pd.DataFrame(
        [
            (number, step, states[step], action, states[step + 1], ended and step == len(taken) - 1)
            for number, (states, taken, ended) in enumerate(episodes)
            for step, action in enumerate(taken)
        ],
        columns=["episode", "step", "state", "action", "next_state", "terminated"],
    )
