"""The best joint play of a game over a finite horizon."""

import functools

import numpy as np

from counterplay.core.checks import Floats
from counterplay.core.cooperative.game import Game
from counterplay.core.solvers import backward_induction


def joint_q(game: Game, horizon: int, t: int, state: int) -> Floats:
    """`[a, b]`, Q*ₜ: the discounted value of each pair of actions, with the best play after it."""
    values, matrix, (_, actions, moves) = _values(game, horizon), game.transitions, game.shape
    future = values[min(horizon - t, len(values) - 1) - 1]
    starts = matrix.indptr[state * actions * moves : (state + 1) * actions * moves + 1]
    entries = slice(starts[0], starts[-1])
    terms = matrix.data[entries] * future[matrix.indices[entries]]
    expected = np.add.reduceat(terms, starts[:-1] - starts[0]).reshape(actions, moves)
    return game.rewards[state] + game.discount * expected


@functools.lru_cache(2)  # both seats and the game's own metrics ask for the same
def _values(game: Game, horizon: int) -> Floats:
    rewards = game.rewards[:, None] + np.zeros(game.shape[1] * game.shape[2])
    return backward_induction(game.transitions, rewards, game.discount, horizon)
