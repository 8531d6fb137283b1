"""One point maze, played step by step."""

import functools
from collections import deque
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from counterplay.core.checks import Floats, Integers
from counterplay.core.design.lattice import DISCOUNT, Lattice
from counterplay.core.design.point_maze import (
    GOAL_RADIUS,
    GOALS,
    START,
    PointMaze,
    moved,
    random_walls,
)
from counterplay.core.design.simulators import PointMazeProblem
from counterplay.core.spaces import for_kernels
from counterplay.envs.base import Env, Source, Step
from counterplay.envs.canvas import Frame
from counterplay.envs.design import scenes
from counterplay.envs.levels import InstanceSeed
from counterplay.envs.networks import NetworkView
from counterplay.envs.vector.adapters import Adapter
from counterplay.kernels.compiling import Bound, lean_kernel
from counterplay.kernels.draws import KernelStream, uniform
from counterplay.kernels.limits import Point
from counterplay.kernels.stacks import copy_of

WALLS = ((-1, -0.3, -0.3, -0.3), (0.3, -0.3, 0.3, 0.4), (-0.6, 0.4, 0.3, 0.4), (0.6, -0.5, 1, -0.2))

_FORCE = Point(2)
_DRAWN = 10_000  # the latest steps, which a picture shows
# A wall out of reach, for a maze without any: copies pad their walls by repeating the last.
_OUTSIDE = ((2.0, 2.0, 3.0, 2.0),)


class PointMazeSource(Source[PointMaze]):
    """One point maze, by default the same in every episode since no observation shows a wall.

    Args:
        walls: Up to four rows (x₁, y₁, x₂, y₂) within [−1, 1], or `[]` for none. By default
            four of ours.
        goals: One to five points.
        rewards: What each goal pays: by default 1.
        instance_seed: Draws random walls in place of ours.
    """

    def __init__(
        self,
        *,
        walls: ArrayLike | None = None,
        goals: ArrayLike = GOALS,
        start: ArrayLike = START,
        rewards: ArrayLike | None = None,
        instance_seed: InstanceSeed = None,
    ) -> None:
        self.maze = PointMaze(() if walls is None else walls, goals, start, rewards)
        self.fixed = None if walls is None else self.maze
        self._fix(instance_seed)
        if walls is None and instance_seed is None:
            self.fixed = self.maze.with_walls(WALLS)

    def draw(self, rng: np.random.Generator) -> PointMaze:
        """The maze with random walls."""
        return self.maze.with_walls(random_walls(rng))


class Wanderer(NamedTuple):
    """A point in a maze.

    Attributes:
        schedule: `[goal, (step, reward)]`, when the planner is paid what. A step of −1 is never.
        shown: The observation.
    """

    walls: Floats
    goals: Floats
    rewards: Floats
    start: Floats
    schedule: Floats
    position: Floats
    shown: NDArray[np.float32]
    rng: KernelStream

    @lean_kernel
    def begin(self) -> None:
        """Start within half a step of the maze's start."""
        push_x, push_y = uniform(self.rng) - 0.5, uniform(self.rng) - 0.5
        self.stand(*moved(self.walls, self.start[0], self.start[1], push_x, push_y))
        for goal in range(len(self.goals)):
            self.shown[2 + goal] = 0

    @lean_kernel
    def stand(self, x: float, y: float) -> None:
        """Be at a point."""
        self.position[0], self.position[1], self.shown[0], self.shown[1] = x, y, x, y

    @lean_kernel
    def step(self, t: int, action: tuple[Floats]) -> tuple[float, float]:
        """Return the reward and the regret."""
        x, y = moved(self.walls, self.position[0], self.position[1], action[0][0], action[0][1])
        self.stand(x, y)
        reward = planned = 0.0
        for goal in range(len(self.goals)):
            away_x, away_y = x - self.goals[goal, 0], y - self.goals[goal, 1]
            if away_x * away_x + away_y * away_y <= GOAL_RADIUS**2 and not self.shown[2 + goal]:
                self.shown[2 + goal] = 1
                reward += self.rewards[goal]
            if self.schedule[goal, 0] == t:
                planned += self.schedule[goal, 1]
        return reward, planned - reward


class WandererAdapter(Adapter[Wanderer]):
    """The feedback is the reward, and the world keeps the observation."""

    model = ("walls", "goals", "rewards", "start", "schedule")

    def restart(self, stack: Wanderer, copies: Integers) -> np.ndarray:
        """Draw the first positions."""
        _begin(stack, copies)
        return stack.shown[copies]

    def read(self, stack: Wanderer, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        return stack.shown.copy(), out[1]


@lean_kernel
def _begin(stack: Wanderer, copies: Integers) -> None:
    for copy in copies:
        copy_of(stack, copy).begin()


class PointMazeEnv(Env[PointMaze]):
    """Push a point mass past walls to goals that pay once each. Nothing ends an episode early.

    Args:
        horizon: The number of steps.
        walls, goals, …: See `PointMazeSource`.

    Action:
        `Box(2)`: the force along x and y, each cut to [−1, 1].

    Observation:
        `Box`: the position, and for each goal whether it has been found.

    Reward:
        That of the goals first reached in this step. The regret is the planner's reward in the
        same step less this, so it is negative where the agent catches up.
    """

    network_view = NetworkView()
    source_type = PointMazeSource
    source: PointMazeSource
    vector_adapter = WandererAdapter
    directions: ClassVar = {"goals": "higher"}

    def __init__(self, *, horizon: int = 50, render_mode: str | None = None, **maze: Any) -> None:
        super().__init__(self.source_type(**maze), horizon, render_mode)
        self.observation_space, self.action_space = maze_spaces(self.source.maze)
        self._planned: PointMaze | None = None

    @property
    def problem(self) -> PointMazeProblem:
        """The spaces and the horizon."""
        return PointMazeProblem(**self._problem_fields())

    def step(self, action: ArrayLike) -> Step:
        """Push the point."""
        if self.t >= self._last:
            raise self.out_of_turn()
        reward, regret = self._step.call(self.t, for_kernels("action", action, _FORCE))
        self.t += 1
        if self.render_mode:
            self._path.append(self.world.position.copy())
        info = {"regret": float(regret)}
        return self.world.shown.copy(), float(reward), *self._flags(), info

    def metrics(self) -> dict[str, float]:
        """The return, and the share of the goals found."""
        found = self.world.shown[2:]
        return {"return": float(found @ self.instance.rewards), "goals": float(found.mean())}

    def _start(self) -> NDArray[np.float32]:
        if self._planned is not self.instance:
            walls, *rest = (getattr(self.instance, name) for name in WandererAdapter.model[:-1])
            walls = walls if len(walls) else _OUTSIDE
            self._model = *map(np.array, (walls, *rest)), _schedule(self.instance)
            self._planned = self.instance
        shown = np.zeros(self.observation_space.shape or (), np.float32)
        self.world = Wanderer._make([*self._model, np.zeros(2), shown, self._noise])
        self._step = Bound(self.world, "step")
        Bound(self.world, "begin").call()
        self._path = deque([self.world.position.copy()], _DRAWN)
        return shown.copy()

    def _render(self) -> Frame:
        title = f"Step {self.t} of {self.horizon}"
        return scenes.point_maze(self.instance, [np.array(self._path)], self.world.shown[2:], title)


@dataclass(frozen=True)
class MazeSimulator:
    """A function that builds the environment of one maze."""

    maze: PointMaze
    horizon: int

    def __call__(self) -> PointMazeEnv:
        return PointMazeEnv(horizon=self.horizon, **vars(self.maze))

    def contents_for_key(self) -> object:
        """What a checkpoint knows it by."""
        return vars(self.maze), self.horizon


def maze_spaces(maze: PointMaze) -> tuple[spaces.Box, spaces.Box]:
    """Those of the observations, and of the actions."""
    low = np.array([-1, -1] + [0] * len(maze.goals), np.float32)
    return spaces.Box(low, np.ones_like(low)), spaces.Box(-1, 1, (2,))


def _schedule(maze: PointMaze) -> Floats:
    if not maze.rewards.any():
        return np.zeros((len(maze.goals), 2))
    return _planned(*(tuple(part.flat) for part in vars(maze).values())).copy()


@functools.lru_cache(1024)
def _planned(*parts: tuple[float, ...]) -> Floats:
    """The planner's schedule, which allows it one step to reach the lattice."""
    walls, goals, start, rewards = parts
    maze = PointMaze(walls, np.reshape(goals, (-1, 2)), start, rewards)
    lattice = Lattice(maze)
    values = lattice.values(maze.worth(lattice.observations), DISCOUNT)
    found = lattice.observations[lattice.path(values, len(values)), 2:]
    return np.column_stack([np.where(found[-1], found.argmax(axis=0), -1), maze.rewards])
