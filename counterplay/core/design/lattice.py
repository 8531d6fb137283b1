"""Planning in a point maze, on the points that lie whole steps apart.

Full force along the axes and the diagonals leads from one such node exactly to the next. So a plan
on the lattice is a path in the maze itself. It misses only gaps that hold no node.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterplay.core.checks import Floats, Integers
from counterplay.core.design.point_maze import STEP, PointMaze

DISCOUNT = 0.95  # the expert's
SIDE = round(2 / STEP) + 1
FORCES = np.indices((3, 3)).reshape(2, -1).T - 1  # [move, (x, y)]

_CELLS = np.indices((SIDE, SIDE)).reshape(2, -1).T
_POINTS = _CELLS * STEP - 1
_NEIGHBOURS = (_CELLS + FORCES[:, None]).clip(0, SIDE - 1) @ [SIDE, 1]  # [move, node]


class Lattice:
    """A maze as a deterministic MDP. A state is a node together with a set of goals found.

    Attributes:
        observations: `[s, …]`, as the environment shows each state.
        following: `[move, s]`. A move into a wall is no move.
        start: The state of the free node nearest to the maze's start.
    """

    def __init__(self, maze: PointMaze) -> None:
        self._bits, nodes = 2 ** np.arange(len(maze.goals)), np.arange(len(_POINTS))
        self._free, self._found_at = maze.is_free(_POINTS), maze.reached(_POINTS) @ self._bits
        found, node = np.divmod(np.arange(2 ** len(maze.goals) * len(nodes)), len(nodes))
        flags = (found[:, None] & self._bits) > 0
        self.observations = np.hstack([_POINTS[node], flags], dtype=np.float32)
        reached = np.where(self._free[_NEIGHBOURS], _NEIGHBOURS, nodes)
        self.following = np.ascontiguousarray(self._entered(found, reached[:, node]))
        self.start = int((abs(_POINTS - maze.start).max(axis=1) + 4 * ~self._free).argmin())

    def states(self, observations: np.ndarray) -> Integers:
        """The nearest state to each observation `[n, …]`."""
        cells = np.rint((observations[:, :2] + 1) / STEP).astype(np.int64).clip(0, SIDE - 1)
        return (observations[:, 2:] > 0.5) @ self._bits * len(_POINTS) + cells @ [SIDE, 1]

    def values(self, rewards: Floats, discount: float) -> Floats:
        """`[s]`, V* for a reward `[s]`.

        A best path comes to rest in the end. So value iteration from the value of resting is exact
        after as many sweeps as the longest of them has steps.
        """
        values = rewards / (1 - discount)
        while True:
            swept = rewards + discount * values[self.following].max(axis=0)
            if (swept - values).max() <= 1e-13 * abs(values).max():
                return values
            values = swept

    def force(self, values: Floats, observations: np.ndarray) -> NDArray[np.float32]:
        """`[n, 2]`, towards the best free node within a step, and the nearest of equal ones."""
        found, nearest = np.divmod(self.states(observations), len(_POINTS))
        nodes = _NEIGHBOURS[:, nearest]
        forces = (_POINTS[nodes] - observations[:, :2]) / STEP
        usable = self._free[nodes] & (abs(forces).max(axis=2) < 1.0001)
        worth = np.where(usable, values[self._entered(found, nodes)], -np.inf)
        is_best = usable & np.isclose(worth, worth.max(axis=0), rtol=1e-12, atol=0)
        best = np.where(is_best, (forces**2).sum(axis=2), np.inf).argmin(axis=0)
        chosen = forces[best, np.arange(len(best))].clip(-1, 1)
        return np.where(usable.any(axis=0)[:, None], chosen, 0).astype(np.float32)

    def path(self, values: Floats, steps: int) -> Integers:
        """`[t]`, the states of a best path from the start."""
        states = np.full(steps, self.start)
        for t in range(1, steps):
            here, choices = states[t - 1], self.following[:, states[t - 1]]
            best = choices[values[choices].argmax()]
            states[t:] = best
            if best == here:
                break
        return states

    def _entered(self, found: Integers, nodes: Integers) -> Integers:
        return (found | self._found_at[nodes]) * len(_POINTS) + nodes


class LatticePolicy:
    """The best policy on a lattice for a reward `[s]`, with Stable-Baselines3's `predict`."""

    takes_batches = True

    def __init__(self, lattice: Lattice, rewards: Floats, discount: float) -> None:
        self.lattice, self.values = lattice, lattice.values(rewards, discount)

    @classmethod
    def to_goals(cls, maze: PointMaze, discount: float = DISCOUNT) -> "LatticePolicy":
        """The expert's: for what the goals pay."""
        lattice = Lattice(maze)
        return cls(lattice, maze.worth(lattice.observations), discount)

    def predict(
        self, observation: ArrayLike, *, deterministic: bool = True
    ) -> tuple[NDArray[np.float32], None]:
        """The force for an observation, or for each of a batch."""
        forces = self.lattice.force(self.values, np.atleast_2d(observation))
        return forces.reshape(*np.shape(observation)[:-1], 2), None
