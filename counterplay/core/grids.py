"""Deterministic walks on a grid. The state is `columns·row + column`."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from counterplay.core.checks import Integers

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # north, east, south, west
STAY = len(MOVES)


def successors(walls: NDArray[np.bool_]) -> Integers:
    """`[s, a]`, where each of the four moves, and staying, leads among `walls[row, column]`.

    A move into a wall or the border, or from within a wall, stays put.
    """
    cells = np.arange(walls.size).reshape(walls.shape)
    padded = np.pad(np.where(walls, -1, cells), 1, constant_values=-1)
    shifted = [np.roll(padded, np.negative(move), (0, 1))[1:-1, 1:-1] for move in (*MOVES, (0, 0))]
    reached = np.stack(shifted, axis=-1)
    return np.where((reached < 0) | walls[..., None], cells[..., None], reached).reshape(-1, 5)


def grid_transitions(walls: NDArray[np.bool_]) -> sparse.csr_array:
    """`(S·5, S)`, the same as transitions."""
    reached = successors(walls).ravel()
    entries = np.ones(len(reached)), reached, np.arange(len(reached) + 1)
    return sparse.csr_array(entries, shape=(len(reached), walls.size))
