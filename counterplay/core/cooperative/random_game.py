"""The paper's random games, and how far each agent can move the transitions (A.4)."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.cooperative.game import Dynamics, Game
from counterplay.core.streams import Purpose, stream
from counterplay.core.transitions import MAX_ENTRIES

MAX_ACTIONS = 100
MAX_COMPARED_ACTIONS = 1_000  # `influence` compares every pair

_NEGLIGIBLE = 1e-12

# One limit on influence for both agents, or one each. None limits nothing.
InfluenceLike: TypeAlias = ArrayLike | Sequence[float | None] | None


def random_game(
    states: int = 200,
    actions: ArrayLike = 4,
    influence: InfluenceLike = None,
    discount: float = 0.9,
    start: ArrayLike = 0,
    seed: int | np.random.Generator | None = None,
) -> Game:
    """A game with rows from Dirichlet(1/S) and rewards from Beta(0.5, 0.7).

    State 0 jumps uniformly, whatever the agents do. Entries below 1e-12 are dropped, which
    leaves about 28 in each of the other rows.

    Args:
        actions: How many each agent has, or `(leader's, follower's)`.
        influence: A limit from 0 to 2 on each agent's `influence`, or `(leader's, follower's)`.
        start: A state, or a distribution over the states.
        seed: A generator, or the seed at which `StackelbergGame-v0` draws this game.
    """
    shape, limits = game_shape(states, actions), influence_limits(influence)
    rng = seed if isinstance(seed, np.random.Generator) else stream(seed, Purpose.INSTANCE)
    rewards = rng.beta(0.5, 0.7, shape[0])
    blocks = [sparse.csr_array(np.full((shape[1] * shape[2], shape[0]), 1 / shape[0]))]
    for _ in range(1, shape[0]):
        rows = _draw_rows(shape, limits, rng).reshape(-1, shape[0])
        blocks.append(sparse.csr_array(np.where(rows < _NEGLIGIBLE, 0, rows)))
    return Game(sparse.vstack(blocks, format="csr"), rewards, discount, start, shape[1:])


def influence(dynamics: Dynamics) -> tuple[float, float]:
    """The leader's max ‖P(· | s, a, b) − P(· | s, a', b)‖₁, and the follower's likewise.

    Each is from 0, for an agent whose action never matters, to 2.
    """
    checks.at_most("an agent's actions in dynamics", max(dynamics.shape[1:]), MAX_COMPARED_ACTIONS)
    matrix = dynamics.transitions
    rows = np.arange(matrix.shape[0]).reshape(dynamics.shape)

    def widest(axis: int) -> float:
        parts = [matrix[own.ravel()] for own in np.moveaxis(rows, axis, 0)]
        gaps = (abs(one - other).sum(axis=1).max() for one, other in combinations(parts, 2))
        return min(float(max(gaps, default=0)), 2.0)

    return widest(1), widest(2)


def game_shape(states: int, actions: ArrayLike) -> tuple[int, int, int]:
    """Validate the size of a random game, and return (states, leader's actions, follower's)."""
    states = checks.integer("states", states, 1)
    leader, follower = (
        checks.integer("actions", count, 1, MAX_ACTIONS) for count in per_agent("actions", actions)
    )
    entries, given = states**2 * leader * follower, {"states": states, "actions": actions}
    checks.at_most("states² × joint actions", entries, MAX_ENTRIES, **given)
    return states, leader, follower


def influence_limits(value: InfluenceLike) -> tuple[float, ...]:
    """Validate the limits on influence. None stands for 2, which limits nothing."""
    limits = per_agent("influence", value)
    return tuple(
        2.0 if limit is None else checks.number("influence", limit, 0, 2) for limit in limits
    )


def per_agent(name: str, value: Any) -> tuple[Any, Any]:
    """The leader's and the follower's share of an argument that is one value or a pair."""
    if not (isinstance(value, list | tuple) or np.ndim(value) > 0):
        return value, value
    if len(value) != 2:
        raise ValueError(
            f"{name} must be one number or (leader's, follower's), got {checks.shown(value)}"
        )
    return value[0], value[1]


def _draw_rows(
    shape: tuple[int, ...], limits: tuple[float, ...], rng: np.random.Generator
) -> Floats:
    """`[a, b, s']` for one state. Each agent is heeded with half its limit as the probability."""
    states, actions, moves = shape
    rows = np.zeros((actions, moves, states))
    for height, leader in (actions, limits[0] / 2), (1, 1 - limits[0] / 2):
        for width, follower in (moves, limits[1] / 2), (1, 1 - limits[1] / 2):
            if weight := leader * follower:
                rows += weight * rng.dirichlet(np.full(states, 1 / states), (height, width))
    return rows
