"""The families of simulators that a designer is given. None of them pays a reward."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.design.point_maze import MAX_WALLS, PointMaze, random_walls
from counterplay.core.design.simulators import SimulatorFamily
from counterplay.core.spaces import time_limit
from counterplay.envs.base import Step
from counterplay.envs.design.point_maze import MazeSimulator, maze_spaces
from counterplay.envs.design.variants import Factory, Variants


class WallFamily(SimulatorFamily):
    """A point maze with any walls. A design holds (x₁, y₁, x₂, y₂) of each, and then zeros."""

    optimiser, comparisons = "planner", 32

    def __init__(self, maze: PointMaze, length: int) -> None:
        self.maze, self.length = maze.without_rewards(), length
        self.designs = spaces.Box(-1, 1, (4 * MAX_WALLS,))
        self.observation_space, self.action_space = maze_spaces(maze)
        self.training = {"train_steps": 100_000}
        self.learning = {"iterations": 100, "updates": 2, "memory": 1, "averaged": 0.5}

    def base(self) -> np.ndarray:
        """No walls."""
        return np.zeros(4 * MAX_WALLS, np.float32)

    def design(self, action: ArrayLike) -> np.ndarray:
        """Ends are moved into the square. A wall on the start, or of no length, is left out."""
        ends = checks.array("action", action, (4 * MAX_WALLS,)).clip(-1, 1).astype(np.float32)
        walls, design = self.maze.with_walls(ends).walls, self.base()
        design[: walls.size] += walls.ravel()
        return design

    def candidates(
        self, count: int, rng: np.random.Generator, used: Collection[bytes] = ()
    ) -> list[np.ndarray]:
        """Random walls."""
        found: list[np.ndarray] = []
        while len(found) < count:
            if (design := self.design(random_walls(rng).ravel())).tobytes() not in used:
                found.append(design)
        return found

    def simulator(self, design: np.ndarray) -> MazeSimulator:
        """Builds a `PointMaze-v0` whose goals pay nothing."""
        return MazeSimulator(self.maze.with_walls(design), self.length)


class VariantFamily(SimulatorFamily):
    """A list of simulators. A design is a place in it."""

    optimiser, comparisons = "ppo", 5

    def __init__(self, variants: Variants) -> None:
        self._factories, self.designs = variants.demo, spaces.Discrete(len(variants.demo))
        self.observation_space, self.action_space = (
            variants.observation_space,
            variants.action_space,
        )
        self.training, self.learning = variants.body.training, variants.body.learning

    def base(self) -> np.ndarray:
        """The first."""
        return np.array(0)

    def design(self, action: ArrayLike) -> np.ndarray:
        """The place."""
        return np.array(checks.index("action", action, len(self._factories)))

    def candidates(
        self, count: int, rng: np.random.Generator, used: Collection[bytes] = ()
    ) -> list[np.ndarray]:
        """Places, without replacement."""
        shuffled = [np.array(place) for place in rng.permutation(len(self._factories))]
        return ([design for design in shuffled if design.tobytes() not in used] or shuffled)[:count]

    def simulator(self, design: np.ndarray) -> "Unpaid":
        """Builds that environment, without its rewards."""
        return Unpaid(self._factories[int(design)])


@dataclass(frozen=True)
class Unpaid:
    """A function that builds an environment's dynamics alone."""

    _factory: Factory

    def __call__(self) -> gymnasium.Env:
        return _Dynamics(self._factory())


class _Dynamics(gymnasium.Env):
    """No wrapper, so that `unwrapped` pays nothing either. An `info` may tell the reward too."""

    def __init__(self, env: gymnasium.Env) -> None:
        self._env, self.horizon = env, time_limit(env)
        self.observation_space, self.action_space = env.observation_space, env.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return self._env.reset(seed=seed, options=options)[0], {}

    def step(self, action: Any) -> Step:
        observation, _, terminated, truncated, _ = self._env.step(action)
        return observation, 0.0, terminated, truncated, {}

    def close(self) -> None:
        self._env.close()
