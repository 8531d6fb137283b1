"""Trajectories through an MDP, ended as discounting implies."""

from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.mdp import MDP
from counterplay.core.streams import Words, categorical, uniform
from counterplay.core.transitions import Rows, next_state


class Trajectory(NamedTuple):
    """The states visited, and the action taken in each."""

    states: Integers
    actions: Integers

    def counts(self, states: int, actions: int) -> Floats:
        """`[s, a]`, how often each action was taken in each state: all that a likelihood needs."""
        flat = np.bincount(self.states * actions + self.actions, minlength=states * actions)
        return flat.reshape(states, actions).astype(np.float64)


def goes_on(steps: int, discount: float, rng: Words) -> bool:
    """Whether a trajectory continues: it ends with probability 1 − γ, from its second step on."""
    return uniform(rng) < discount or steps < 2


def sample_trajectory(mdp: MDP, policy: Floats, rng: Words) -> Trajectory:
    """Follow `policy[s, a]` from the start until the trajectory ends."""
    rows, states, actions = Rows.of(mdp.transitions), [categorical(rng, mdp.start)], []
    while True:
        actions.append(categorical(rng, policy[states[-1]]))
        if not goes_on(len(actions), mdp.discount, rng):
            return Trajectory(np.array(states), np.array(actions))
        states.append(next_state(rows, states[-1] * mdp.actions + actions[-1], rng))


def likeliest_path(mdp: MDP, policy: Floats) -> Integers:
    """The states met by taking the likeliest action and outcome, until one of them recurs."""
    path, state = {}, int(mdp.start.argmax())
    while state not in path:
        path[state] = mdp.transitions[[state * mdp.actions + policy[state].argmax()]]
        state = int(path[state].indices[path[state].data.argmax()])
    return np.array(list(path))
