"""A point mass in the square [−1, 1]², with straight walls and goals that pay once each.

Friction is so strong that the velocity follows the force within a step. So the position and the
goals found are the whole state.

No wall can be crossed. A move begins and ends `CLEARANCE` or more from every wall, and is shorter
than twice that, so no point on the way lies on one.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.frozen import Frozen
from counterplay.kernels.compiling import kernel, lean_kernel

STEP = 0.1  # the move along an axis under full force
CLEARANCE = 0.08  # half a wall's thickness
GOAL_RADIUS = 0.15
MARGIN = 1e-4  # kept beyond the clearance by a start or a plan, against rounding in observations
MAX_WALLS, MAX_GOALS = 4, 5
START = (0.0, -0.7)
GOALS = ((-0.6, -0.1), (-0.1, 0.7), (0.7, 0.2))

_TOUCHING = (CLEARANCE - 1e-9) ** 2


class PointMaze(Frozen):
    """Walls, goals and a start. A wall whose two ends are one point is no wall.

    Attributes:
        walls: `[wall, (x₁, y₁, x₂, y₂)]`.
        goals: `[goal, (x, y)]`.
        rewards: `[goal]`, what each pays when it is first reached: by default 1.
    """

    walls: Floats
    goals: Floats
    start: Floats
    rewards: Floats

    def __init__(
        self,
        walls: ArrayLike = (),
        goals: ArrayLike = GOALS,
        start: ArrayLike = START,
        rewards: ArrayLike | None = None,
    ) -> None:
        ends, places = _read_walls(walls), checks.array("goals", goals, (None, 2), -1, 1)
        origin = checks.array("start", start, (2,), -1, 1)
        checks.integer("the number of goals", len(places), 1, MAX_GOALS)
        paid = np.ones(len(places)) if rewards is None else rewards
        if len(covering := ends[_covers(ends, origin)]):
            raise ValueError(
                f"walls must keep {CLEARANCE} from the start {origin.tolist()}, "
                f"got {covering[0].tolist()}"
            )
        paid = checks.array("rewards", paid, (len(places),), -1e6, 1e6)
        self._set(walls=ends, goals=places, start=origin, rewards=paid)

    def with_walls(self, walls: ArrayLike) -> "PointMaze":
        """The same task among other walls. One on the start is left out."""
        ends = _read_walls(walls)
        return PointMaze(ends[~_covers(ends, self.start)], self.goals, self.start, self.rewards)

    def without_rewards(self) -> "PointMaze":
        """Its dynamics alone."""
        return PointMaze(self.walls, self.goals, self.start, np.zeros(len(self.goals)))

    def is_free(self, points: Floats) -> NDArray[np.bool_]:
        """`[point]`, whether a plan may stop there."""
        return _distances(np.array(self.walls), np.array(points)) >= CLEARANCE + MARGIN

    def reached(self, points: Floats) -> NDArray[np.bool_]:
        """`[point, goal]`, whether a point lies in a goal."""
        return ((points[:, None] - self.goals) ** 2).sum(axis=2) <= GOAL_RADIUS**2

    def worth(self, observations: np.ndarray) -> Floats:
        """The rewards of the goals found, as a reward of the state with the same best policies."""
        return observations[:, 2:] @ self.rewards


def random_walls(rng: np.random.Generator) -> Floats:
    """`[MAX_WALLS, 4]`. Each is there with chance ¾, and half of all ends lie on the border."""
    ends = rng.uniform(-math.sqrt(2), math.sqrt(2), (MAX_WALLS, 4)).clip(-1, 1)
    return ends * (rng.random((MAX_WALLS, 1)) < 0.75) + 0.0  # without negative zeros


@lean_kernel
def moved(walls: Floats, x: float, y: float, push_x: float, push_y: float) -> tuple[float, float]:
    """Where a force takes the point. It slides along a wall, and stays put in a wedge."""
    to_x, to_y = _inside(x + STEP * _inside(push_x)), _inside(y + STEP * _inside(push_y))
    if _least_square(walls, to_x, to_y) >= _TOUCHING:
        return to_x, to_y
    for wall in range(len(walls)):
        away_x, away_y = _away(walls, wall, x, y)
        distance = math.sqrt(away_x * away_x + away_y * away_y)
        too_near = CLEARANCE - distance - (away_x * (to_x - x) + away_y * (to_y - y)) / distance
        if too_near > 0:
            to_x, to_y = to_x + too_near * away_x / distance, to_y + too_near * away_y / distance
    to_x, to_y = _inside(to_x), _inside(to_y)
    return (to_x, to_y) if _least_square(walls, to_x, to_y) >= _TOUCHING else (x, y)


@lean_kernel
def _inside(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@lean_kernel
def _away(walls: Floats, wall: int, x: float, y: float) -> tuple[float, float]:
    """The vector to a point from the nearest point of a wall."""
    along_x, along_y = walls[wall, 2] - walls[wall, 0], walls[wall, 3] - walls[wall, 1]
    x, y = x - walls[wall, 0], y - walls[wall, 1]
    share = (x * along_x + y * along_y) / (along_x * along_x + along_y * along_y)
    share = min(max(share, 0.0), 1.0)
    return x - share * along_x, y - share * along_y


@lean_kernel
def _least_square(walls: Floats, x: float, y: float) -> float:
    """The square of the distance to the nearest wall."""
    least = math.inf
    for wall in range(len(walls)):
        away_x, away_y = _away(walls, wall, x, y)
        least = min(least, away_x * away_x + away_y * away_y)
    return least


@kernel
def _distances(walls: Floats, points: Floats) -> Floats:
    found = np.empty(len(points))
    for place in range(len(points)):
        found[place] = math.sqrt(_least_square(walls, points[place, 0], points[place, 1]))
    return found


def _covers(walls: Floats, point: Floats) -> NDArray[np.bool_]:
    """`[wall]`, whether it is too near a point."""
    distances = [_distances(np.array([wall]), np.array([point]))[0] for wall in walls]
    return np.array(distances) < CLEARANCE + MARGIN


def _read_walls(walls: ArrayLike) -> Floats:
    """Rows of four numbers, pairs of points, or all of them in one vector."""
    if isinstance(walls, list | tuple | np.ndarray) and np.shape(np.array(walls, object))[:1] == (
        0,
    ):
        return np.zeros((0, 4))
    ends = checks.array("walls", walls, None, -1, 1)
    is_flat = ends.ndim == 1 and ends.size % 4 == 0
    if not (is_flat or ends.shape[1:] in ((4,), (2, 2))) or ends.size > 4 * MAX_WALLS:
        raise ValueError(
            f"walls must be up to {MAX_WALLS} rows (x1, y1, x2, y2), got shape {ends.shape}"
        )
    ends = ends.reshape(-1, 4)
    return ends[np.hypot(*(ends[:, 2:] - ends[:, :2]).T) > 1e-9]
