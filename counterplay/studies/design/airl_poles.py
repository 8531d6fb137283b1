"""A family with continuous states: Gymnasium's CartPole with varied physics, which never ends."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv

from counterplay.agents.airl import record

HORIZON, DISCOUNT = 64, 0.95


class Physics(NamedTuple):
    """A factory of environments. `length` is half the pole's, as in Gymnasium."""

    length: float
    force: float
    gravity: float

    def __call__(self) -> CartPoleEnv:
        env = CartPoleEnv()
        env.length, env.force_mag, env.gravity = self
        env.polemass_length = env.masspole * env.length
        env.x_threshold = env.theta_threshold_radians = math.inf
        return env


def expert(observation: Any) -> int:
    """Push the cart to where the pole is falling."""
    return int(observation @ [0.02, 0.05, 1, 0.3] > 0)


def upright(physics: Physics, policy: Any, seed: int, episodes: int = 10) -> float:
    """The true objective: the share of the steps at which the pole is within 12° of upright."""
    played = record(physics, policy, HORIZON, episodes, seed)
    return float(np.mean([abs(seen[1:, 2]) < math.radians(12) for seen, _ in played]))
