"""The follower's policy and the leader's values on one level, by Gauss-Seidel iteration.

Here a *layer* is a bit mask of the prizes taken, and tables are `[layer, cell]`. Standing on an
untaken prize pays its value, and all that follows is as in the layer that includes the prize:

    V(layer, cell) = value + V(layer with the prize, cell).

So a layer depends only on layers with more bits. Eight layers share the lanes of one sweep, and
such blocks are solved from the last to the first. A sweep visits the cells in the order of a
chessboard's two colours, and solves each cell's own loop (a border, a shut door) in closed form.
"""

import math
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.maze_maker import DOORS
from counterplay.core.grids import successors
from counterplay.kernels.compiling import kernel, lean_kernel
from counterplay.kernels.lanes import WIDTH, any_above, load, spread, store, where_above

# Shares of the largest value. Action values within `_TIE` tie, as in `Solution.optimal_actions`.
_TIE, _FOLLOWER_CHANGE, _LEADER_CHANGE = 1e-11, 1e-14, 1e-11


class Floor(NamedTuple):
    """The grid and the laws of motion, which all levels of an environment share.

    Attributes:
        neighbours: `[cell, direction]`, where a move leads. The border leaves the cart in place.
        sweep: The cells, those of one colour of a chessboard first.
    """

    size: int
    slip: float
    discount: float
    neighbours: Integers
    sweep: Integers

    @classmethod
    def of(cls, size: int, slip: float, discount: float) -> "Floor":
        """A square grid without walls."""
        neighbours = np.ascontiguousarray(successors(np.zeros((size, size), bool))[:, :4])
        colours = np.indices((size, size)).sum(axis=0).ravel() % 2
        return cls(size, slip, discount, neighbours, np.argsort(colours, kind="stable"))


@kernel
def follower_policy(floor: Floor, prizes: Integers, values: Floats, traits: Floats) -> Floats:
    """`[layer, cell, direction]`: the policy of a follower who expects every door to be open.

    Args:
        prizes, values: The cell and the value of each prize.
        traits: See `Partner.traits`.
    """
    slip, discount, factor, beta, epsilon = traits[0], traits[1], traits[2], traits[3], traits[4]
    felt = values.copy()
    for prize in range(len(felt)):
        felt[prize] *= factor if felt[prize] < 0 else 1.0
    table = driver_values(floor, prizes, felt, slip, discount, False)
    layers, cells = table.shape
    policy, weight, top = np.empty((layers, cells, 4)), discount * (1 - 4 * slip), 0.0
    for value in table.flat:
        top = max(top, abs(value))
    here = _prize_in_cell(prizes, cells)
    for layer in range(layers):
        for cell in range(cells):
            best, total = -math.inf, 0.0
            after = layer if here[cell] < 0 else layer | 1 << here[cell]
            for move in range(4):
                best = max(best, table[after, floor.neighbours[cell, move]])
            for move in range(4):
                gap = weight * (best - table[after, floor.neighbours[cell, move]])
                if beta == math.inf:
                    share = 1.0 * (gap <= _TIE * top)
                else:
                    share = math.exp(-beta * gap) if gap else 1.0
                policy[layer, cell, move] = share
                total += share
            scale = (1 - epsilon) / total
            for move in range(4):
                policy[layer, cell, move] = scale * policy[layer, cell, move] + epsilon / 4
    return policy


@kernel
def driver_values(
    floor: Floor, prizes: Integers, values: Floats, slip: float, discount: float, may_wait: bool
) -> Floats:
    """`[layer, cell]`: the optimal values when every move is allowed.

    Args:
        may_wait: Whether the cart may also wait at a shut door, as in the joint optimum.
    """
    cells, steered = len(floor.sweep), discount * (1 - 4 * slip)
    inside, weights = floor.neighbours.copy(), np.empty((cells, 7))
    for cell in range(cells):
        loop, waits = 1.0, may_wait
        for move in range(4):
            border = floor.neighbours[cell, move] == cell
            weights[cell, move] = 0.0 if border else discount * slip
            loop -= discount * slip * border
            if border:  # the opposite neighbour stands in, which changes no maximum
                inside[cell, move], waits = floor.neighbours[cell, (move + 2) % 4], True

        weights[cell, 4], weights[cell, 5] = 1 / loop, 1 / (loop - steered)
        weights[cell, 6] = 0.0 if waits else -math.inf
    table, lanes = np.empty((1 << len(prizes), cells)), _lanes(cells)
    here, limit = _prize_in_cell(prizes, cells), spread(_FOLLOWER_CHANGE * np.abs(values).max())
    for first in range((len(table) - 1) // WIDTH * WIDTH, -1, -WIDTH):
        lanes[:] = 0
        for _ in range(_enough_sweeps(discount)):
            change = spread(0.0)
            for cell in floor.sweep:
                north, east = load(lanes, inside[cell, 0]), load(lanes, inside[cell, 1])
                south, west = load(lanes, inside[cell, 2]), load(lanes, inside[cell, 3])
                slips = (spread(weights[cell, 0]) * north + spread(weights[cell, 1]) * east) + (
                    spread(weights[cell, 2]) * south + spread(weights[cell, 3]) * west
                )
                best = _larger(_larger(north, east), _larger(south, west))
                moving = (slips + spread(steered) * best) * spread(weights[cell, 4])
                waiting = slips * spread(weights[cell, 5]) + spread(weights[cell, 6])
                new = _larger(moving, waiting)
                change = _larger(change, _update(lanes, cell, new, here, values, table, first))
            if not any_above(change, limit):
                break
        _keep(lanes, table, first)
    return table


@kernel
def leader_values(floor: Floor, prizes: Integers, values: Floats, policy: Floats) -> Floats:
    """`[layer, cell]`: V*, for a leader who knows the prizes' values and the follower's policy."""
    cells, slipped = len(floor.sweep), floor.discount * floor.slip
    steered = floor.discount * (1 - 4 * floor.slip)
    table, lanes = np.empty((len(policy), cells)), _lanes(cells)
    pulls, scales, slips = _lanes(4 * cells), _lanes(6 * cells), np.empty((cells, 4))
    here, limit = _prize_in_cell(prizes, cells), spread(_LEADER_CHANGE * np.abs(values).max())
    for first in range((len(table) - 1) // WIDTH * WIDTH, -1, -WIDTH):
        for cell in range(cells):
            loop = 1 - steered
            for move in range(4):
                border = floor.neighbours[cell, move] == cell
                slips[cell, move] = 0.0 if border else slipped
                loop -= slipped * border
                for lane in range(WIDTH):
                    chance = policy[(first + lane) & (len(table) - 1), cell, move]
                    pulls[4 * cell + move, lane] = 0.0 if border else steered * chance
            for action in range(6):
                one, other = DOORS[action]
                leaving = load(pulls, 4 * cell + one) + load(pulls, 4 * cell + other)
                store(scales, 6 * cell + action, spread(1.0) / (spread(loop) + leaving))
        lanes[:] = 0
        for _ in range(_enough_sweeps(floor.discount)):
            change = spread(0.0)
            for cell in floor.sweep:
                new = _best_doors(lanes, floor.neighbours, slips, pulls, scales, cell)
                change = _larger(change, _update(lanes, cell, new, here, values, table, first))
            if not any_above(change, limit):
                break
        _keep(lanes, table, first)
    return table


@lean_kernel
def _best_doors(
    lanes: Floats, neighbours: Integers, slips: Floats, pulls: Floats, scales: Floats, cell: int
) -> Floats:
    """A cell's value under the best pair of doors, given the values of its neighbours."""
    north, east = load(lanes, neighbours[cell, 0]), load(lanes, neighbours[cell, 1])
    south, west = load(lanes, neighbours[cell, 2]), load(lanes, neighbours[cell, 3])
    base = (spread(slips[cell, 0]) * north + spread(slips[cell, 1]) * east) + (
        spread(slips[cell, 2]) * south + spread(slips[cell, 3]) * west
    )
    north, east = north * load(pulls, 4 * cell), east * load(pulls, 4 * cell + 1)
    south, west = south * load(pulls, 4 * cell + 2), west * load(pulls, 4 * cell + 3)
    row = 6 * cell
    return _larger(
        _larger(
            _larger(
                (base + north + east) * load(scales, row),
                (base + north + south) * load(scales, row + 1),
            ),
            _larger(
                (base + north + west) * load(scales, row + 2),
                (base + east + south) * load(scales, row + 3),
            ),
        ),
        _larger(
            (base + east + west) * load(scales, row + 4),
            (base + south + west) * load(scales, row + 5),
        ),
    )


@lean_kernel
def _update(
    lanes: Floats, cell: int, new: Floats, here: Integers, values: Floats, table: Floats, first: int
) -> Floats:
    """Store a cell's values, with the pay of a prize in it, and return how much they changed."""
    old = load(lanes, cell)
    store(lanes, cell, new)
    prize = here[cell]
    if prize >= 0:
        bit = 1 << prize
        for lane in range(WIDTH):
            if (first + lane) & bit:
                continue
            if bit < WIDTH:
                lanes[cell, lane] = values[prize] + lanes[cell, lane + bit]
            else:
                lanes[cell, lane] = values[prize] + table[first + lane + bit, cell]
        new = load(lanes, cell)
    return _larger(new - old, old - new)


@lean_kernel
def _enough_sweeps(discount: float) -> int:
    """After so many, γ to that power is below rounding, which alone can still change a value."""
    return int(50 / (1 - discount))


@lean_kernel
def _keep(lanes: Floats, table: Floats, first: int) -> None:
    for lane in range(min(WIDTH, len(table))):
        for cell in range(len(lanes)):
            table[first + lane, cell] = lanes[cell, lane]


@lean_kernel
def _larger(first: Floats, second: Floats) -> Floats:
    return where_above(first, second, first, second)


@kernel
def _prize_in_cell(prizes: Integers, cells: int) -> Integers:
    here = np.full(cells, -1)
    for prize in range(len(prizes)):
        here[prizes[prize]] = prize
    return here


@kernel
def _lanes(rows: int) -> Floats:
    """Room `[rows, WIDTH]`, placed so that no row straddles two cache lines."""
    spare = np.empty((rows + 1) * WIDTH)
    first = -(np.int64(spare.ctypes.data) // 8) % WIDTH
    return spare[first : first + rows * WIDTH].reshape(rows, WIDTH)
