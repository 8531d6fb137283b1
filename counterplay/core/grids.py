"""Deterministic walks on a grid. The state is `columns·row + column`."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from counterplay.core.checks import Integers

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # north, east, south, west
STAY = len(MOVES)


def successors(walls: NDArray[np.bool_]) -> Integers:
    """`[s, a]`, where each of the four moves, and staying, leads among `walls[row, column]`.

    A move into a wall or the border, or from within a wall, stays put. The grids of a stack
    `walls[n, row, column]` come one below the other.
    """
    rows, columns = walls.shape[-2:]
    cells = np.arange(rows * columns).reshape(rows, columns)
    padded = np.full((*walls.shape[:-2], rows + 2, columns + 2), -1)
    padded[..., 1:-1, 1:-1] = np.where(walls, -1, cells)
    shifted = [
        padded[..., 1 + down : 1 + down + rows, 1 + right : 1 + right + columns]
        for down, right in (*MOVES, (0, 0))
    ]
    reached = np.stack(shifted, axis=-1)
    return np.where((reached < 0) | walls[..., None], cells[..., None], reached).reshape(-1, 5)


def grid_transitions(walls: NDArray[np.bool_]) -> sparse.csr_array:
    """`(S·5, S)`, the same as transitions."""
    reached = successors(walls).ravel()
    entries = np.ones(len(reached)), reached, np.arange(len(reached) + 1)
    return sparse.csr_array(entries, shape=(len(reached), walls.shape[-2] * walls.shape[-1]))
