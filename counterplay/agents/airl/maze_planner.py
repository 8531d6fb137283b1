"""Policy optimisation in a point maze, by dynamic programming on its lattice."""

from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from counterplay.agents.airl.exact import keeps_dynamics
from counterplay.agents.airl.interfaces import (
    Environment,
    Reward,
    RewardLike,
    Steps,
    Visits,
    read_reward,
)
from counterplay.agents.airl.simulation import build, default_horizon
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.design.lattice import FORCES, Lattice, LatticePolicy
from counterplay.core.design.point_maze import PointMaze

_EPISODES = 32  # that a policy plays in a round
_SWEEPS = 15  # of soft value iteration in a round, from the values of the round before


class MazePlanner:
    """The optimiser `"planner"`, for `PointMaze-v0`. It needs neither torch nor a seed."""

    def train(
        self,
        environment: Environment,
        reward: RewardLike | None,
        discount: float,
        seed: int | None = None,
    ) -> LatticePolicy:
        """The best policy for a function of a batch of observations, or else for the goals."""
        maze, discount = _maze_of(environment), checks.discount(discount)
        lattice = Lattice(maze)
        paying = maze.worth if reward is None else read_reward("reward", reward)
        return LatticePolicy(lattice, paying(lattice.observations), discount)

    def visits(
        self, environment: Environment, rewards: list[Reward], discount: float, seed: int
    ) -> list[Visits]:
        """The best path for each reward, up to the time limit."""
        lattice, horizon = Lattice(_maze_of(environment)), default_horizon(environment, discount, 1)
        best = (lattice.values(reward(lattice.observations), discount) for reward in rewards)
        paths = (lattice.observations[lattice.path(values, horizon)] for values in best)
        return [Visits(path, discount ** np.arange(horizon, dtype=float)) for path in paths]

    def new_policy(
        self, environment: Environment, lengths: Integers, discount: float, seed: int
    ) -> "SoftPlan":
        """A policy that is uniform until it is improved."""
        return SoftPlan(environment, lengths, discount, seed)

    def contents_for_key(self) -> None:
        """It has no settings."""


class SoftPlan:
    """The policy on a lattice that maximises reward plus entropy, π = exp(Q − V).

    Of a step off the lattice, it takes the nearest state and the nearest move.

    Args:
        precision: Single is quicker. In double a seed gives the same draws on every processor.
    """

    def __init__(
        self,
        environment: Environment,
        lengths: Integers,
        discount: float,
        seed: int,
        precision: DTypeLike = np.float32,
    ) -> None:
        with closing(build(environment)) as env:
            self.observation_space, self.action_space = env.observation_space, env.action_space
        self._lattice, self._discount = Lattice(_maze_of(environment)), discount
        self._lengths, self._rng = np.resize(lengths, _EPISODES), np.random.default_rng(seed)
        self._values = np.zeros(len(self._lattice.observations), precision)

    def collect(self) -> Steps:
        """Play episodes as long as the demonstrations."""
        following, horizon = self._lattice.following, self._lengths.max()
        states = np.full((horizon + 1, _EPISODES), self._lattice.start)
        moves, luck = states[1:].copy(), self._rng.gumbel(size=(horizon, len(FORCES), _EPISODES))
        for t in range(horizon):
            moves[t] = (self._futures(states[t]) + luck[t]).argmax(axis=0)
            states[t + 1] = following[moves[t], states[t]]
        seen, kept = self._lattice.observations[states], np.arange(horizon)[:, None] < self._lengths
        return Steps(seen[:-1][kept], FORCES[moves[kept]].astype(np.float32), seen[1:][kept])

    def log_probabilities(self, steps: Steps) -> Floats:
        """log π(a | s) of each step."""
        futures = self._futures(self._lattice.states(steps.observations))
        moves = (np.rint(steps.actions.clip(-1, 1)).astype(np.int64) + 1) @ [3, 1]
        return futures[moves, np.arange(len(moves))] - _soft_maximum(futures)

    def improve(self, reward: Reward) -> None:
        """Soft value iteration, from the values last found."""
        rewards = reward(self._lattice.observations).astype(self._values.dtype)
        for _ in range(_SWEEPS):
            values = rewards + _soft_maximum(
                (self._discount * self._values).take(self._lattice.following)
            )
            self._values = values - values[self._lattice.start]

    def state(self) -> dict[str, Any]:
        """What a checkpoint holds."""
        return {"values": self._values, "rng": self._rng.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self._values, self._rng.bit_generator.state = state["values"], state["rng"]

    def _futures(self, states: Integers) -> np.ndarray:
        """`[move, n]`, Q less the state's own reward."""
        return self._discount * self._values[self._lattice.following[:, states]]


def _soft_maximum(values: np.ndarray) -> np.ndarray:
    most = values.max(axis=0)
    return most + np.log(np.exp(np.maximum(values - most, -50)).sum(axis=0))


def _maze_of(environment: Environment) -> PointMaze:
    with closing(build(environment)) as env:
        maze = getattr(getattr(env.unwrapped, "source", None), "fixed", None)
        if not (isinstance(maze, PointMaze) and keeps_dynamics(env)):
            raise ValueError(
                f"optimiser must be 'ppo' for {checks.shown(str(env))}, which is no point maze or "
                "has a wrapper that may change it, got 'planner'"
            )
    return maze
