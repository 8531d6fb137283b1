"""Observations of a tabular environment that show its instance, for one episode or a batch."""

import math
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.mdp import MDP
from counterplay.envs import tiles
from counterplay.envs.tiles import Planes
from counterplay.envs.vector.adapters import Adapter
from counterplay.envs.walks import WalkAdapter, Walker
from counterplay.kernels.compiling import lean_kernel

GRID_OBSERVATIONS = ("state", "vector", "grid", "pixels")
MAX_ENTRIES = 1_000_000  # of one observation
MAX_FACTS = 20_000_000  # the entries kept of one instance


class View:
    """A function from an instance and a state to an observation in `space`."""

    space: spaces.Box

    def facts(self, instance: MDP) -> Planes:
        """All that observations show of an instance, in a shape that is the same for each."""
        raise NotImplementedError

    def show(self, facts: Planes, owners: Integers, states: Integers) -> np.ndarray:
        """`[n, …]`, the observation of each `states[n]` in the instance of `facts[owners[n]]`."""
        raise NotImplementedError


class CentredPlanes(View):
    """Planes `[plane, 2·rows − 1, 2·columns − 1]` of a grid, with the agent in the middle.

    A state is `rows·columns·layer + columns·row + column`. A subclass gives its `facts` as
    `[layer, plane, row, column]`, from 0 to 1. Every plane is 0 outside the grid.

    Args:
        stamps: For each plane, what it adds to a cell of `"pixels"`.
        observation: `"grid"`, `"pixels"`, or `"vector"` for the planes flattened.
    """

    def __init__(self, rows: int, columns: int, stamps: list[Planes], observation: str) -> None:
        self.rows, self.columns, self.stamps = rows, columns, np.stack(stamps)
        self.observation = observation
        shape = len(stamps), 2 * rows - 1, 2 * columns - 1
        if observation == "pixels":
            self.space = box(observation, tiles.small_shape(*shape[1:]), 0, 255, np.uint8)
        else:
            self.space = box(
                observation, shape if observation == "grid" else (math.prod(shape),), 0
            )

    def show(self, facts: Planes, owners: Integers, states: Integers) -> np.ndarray:
        """Each grid is laid into an empty one of twice the size."""
        rows, columns, count = self.rows, self.columns, len(states)
        planes = np.zeros((count, len(self.stamps), 2 * rows - 1, 2 * columns - 1), np.float32)
        for own, owner, state in zip(planes, owners.tolist(), states.tolist(), strict=True):
            layer, cell = divmod(state, rows * columns)
            top, left = rows - 1 - cell // columns, columns - 1 - cell % columns
            own[:, top : top + rows, left : left + columns] = facts[owner, layer]
        if self.observation == "pixels":
            return tiles.small_picture(planes, self.stamps)
        return planes.reshape(count, *self.space.shape)


class ShownWalker(NamedTuple):
    """A `Walker` with the `facts` of its instance."""

    walker: Walker
    facts: Planes

    @lean_kernel
    def step(self, t: int, action: int) -> tuple[tuple[float, float], float]:
        """As the walker's."""
        return self.walker.step(t, action)


class ViewAdapter(Adapter[ShownWalker]):
    """Copies are stepped as by `WalkAdapter`, and shown through the environment's view."""

    model = (*WalkAdapter.model, "facts")

    def world(self) -> ShownWalker:
        """The environment's walker and facts."""
        return ShownWalker(self.env.walker(), self.env.facts[0])

    def restart(self, stack: ShownWalker, copies: Integers) -> np.ndarray | None:
        """Draw the first states."""
        states = WalkAdapter(self.env).restart(stack.walker, copies)
        return None if states is None else self._seen(stack, copies)

    def read(self, stack: ShownWalker, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        return self._seen(stack, np.arange(len(t))), out[2]

    def _seen(self, stack: ShownWalker, copies: Integers) -> np.ndarray:
        owners = copies % len(stack.facts)  # copies of a fixed instance share theirs
        return self.env.view.show(stack.facts, owners, stack.walker.state[copies, 0])


def box(
    observation: str,
    shape: tuple[int, ...],
    low: int = -1,
    high: int = 1,
    dtype: type[np.float32 | np.uint8] = np.float32,
) -> spaces.Box:
    """The space of an observation, unless that has more than `MAX_ENTRIES` entries."""
    checks.at_most(f"the entries of observation={observation!r}", math.prod(shape), MAX_ENTRIES)
    return spaces.Box(low, high, shape, dtype)


def scaled(values: Floats) -> Floats:
    """Values over the largest of their magnitudes, and so from −1 to 1."""
    return values / (np.abs(values).max() or 1)
