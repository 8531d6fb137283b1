"""The cart, and all that a leader may see. Nothing here holds a value or a kind of follower."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.assistance.rules import Rules
from counterplay.core.cooperative.maze_maker import OPEN
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, uniform

Raw = NDArray[np.float32]  # an observation's features, or its flattened planes

ROW, COLUMN, TAKEN, TRIED, OPENED = range(5)  # the entries of `Cart.state`
CELL, DOWN, RIGHT, PRECEDENCE = range(4)  # the columns of `Cart.prizes`
NONE = -1  # in place of a direction, an action or a prize
GENERAL_FEATURES, PRIZE_FEATURES, PLANES = 8, 8, 4
RATES = 0.5, 0.15  # of the running means


class Cart(NamedTuple):
    """The cart on a level, moving as in `MazeMaker`.

    The kernels of a step do arithmetic in place of branching, since its outcomes are random.

    Attributes:
        centred: Whether `show` writes planes, and not features.
        state: The row and the column, the bit mask of the prizes taken, and the latest direction
            tried and action of the leader.
        prizes: For each prize its cell, its offset from the cart, which is 0 once it is taken, and
            its `_precedence`.
        means: `[prize, rate]`, running means of +1 for a try towards the prize and −1 for another.
    """

    size: int
    slip: float
    horizon: int
    centred: bool
    state: Integers
    prizes: Integers
    means: Floats
    rng: KernelStream

    @classmethod
    def of(cls, rules: Rules, horizon: int, centred: bool, rng: KernelStream) -> "Cart":
        """A cart that is on no level yet."""
        count = len(rules.values)
        state, prizes = np.zeros(5, np.int64), np.zeros((count, 4), np.int64)
        return cls(
            rules.size, rules.slip, horizon, centred, state, prizes, np.zeros((count, 2)), rng
        )

    def outcomes(self, rules: Rules, action: int) -> Floats:
        """`[direction tried, cell]`: the chances of where `drive` will lead."""
        here = self.cell()
        chances, neighbours = np.zeros((4, self.size**2)), rules.floor.neighbours[here]
        chances += self.slip * np.bincount(neighbours, minlength=self.size**2)
        chances[range(4), np.where(OPEN[action], neighbours, here)] += 1 - 4 * self.slip
        return chances

    @lean_kernel
    def cell(self) -> int:
        """`size·row + column`."""
        return self.size * self.state[ROW] + self.state[COLUMN]

    @lean_kernel
    def begin(self, start: int) -> None:
        """Stand at the start, with no history. The prizes' cells must have been written."""
        state, prizes, (row, column) = self.state, self.prizes, divmod(start, self.size)
        state[ROW], state[COLUMN] = row, column
        state[TAKEN], state[TRIED], state[OPENED] = 0, NONE, NONE
        for prize in range(len(prizes)):
            cell = prizes[prize, CELL]
            down, right = cell // self.size - row, cell % self.size - column
            prizes[prize, DOWN], prizes[prize, RIGHT] = down, right
            prizes[prize, PRECEDENCE] = _precedence(0.0, abs(down) + abs(right), cell)
            self.means[prize, 0] = self.means[prize, 1] = 0.0

    @lean_kernel
    def drive(self, action: int, move: int) -> int:
        """Try a move while the leader opens doors. Return the untaken prize reached, or `NONE`."""
        state, prizes, means, slip = self.state, self.prizes, self.means, self.slip
        row, column, taken, share = state[ROW], state[COLUMN], state[TAKEN], uniform(self.rng)
        slips = int(share < 4 * slip)
        way = int(share >= slip) + int(share >= 2 * slip) + int(share >= 3 * slip)
        way, moves = move + slips * (way - move), slips | OPEN[action, move]
        fall = min(max(row + moves * _down(way), 0), self.size - 1) - row
        shift = min(max(column + moves * _right(way), 0), self.size - 1) - column
        found = NONE
        for prize in range(len(prizes)):
            down, right, untaken = prizes[prize, DOWN], prizes[prize, RIGHT], ~taken >> prize & 1
            towards = 2 * int(down * _down(move) + right * _right(move) > 0) - 1
            fast, slow = means[prize, 0], means[prize, 1]
            fast += untaken * RATES[0] * (towards - fast)
            slow += untaken * RATES[1] * (towards - slow)
            down, right = down - untaken * fall, right - untaken * shift
            distance = abs(down) + abs(right)
            reached = untaken & int(distance == 0)
            found, taken = found + reached * (prize - NONE), taken | reached << prize
            means[prize, 0], means[prize, 1] = fast, slow
            prizes[prize, DOWN], prizes[prize, RIGHT] = down, right
            prizes[prize, PRECEDENCE] = _precedence(slow, distance, prizes[prize, CELL])
        state[ROW], state[COLUMN] = row + fall, column + shift
        state[TAKEN], state[TRIED], state[OPENED] = taken, move, action
        return found

    @lean_kernel
    def show(self, t: int, out: Raw) -> None:
        """Write what the leader sees before step `t`."""
        if self.centred:
            self.show_planes(out)
        else:
            self.show_features(t, out)

    @lean_kernel
    def show_features(self, t: int, out: Raw) -> None:
        """See `VectorView`."""
        prizes, means, scale = self.prizes, self.means, 1 / (self.size - 1)
        row, column, tried = self.state[ROW], self.state[COLUMN], self.state[TRIED]
        for move in range(4):
            out[move] = int(tried == move)
        out[4], out[5] = 2 * row * scale - 1, 2 * column * scale - 1
        out[6], out[7] = t / self.horizon, 1 / (1 + t)
        for prize in range(len(prizes)):
            down, right, rank = prizes[prize, DOWN], prizes[prize, RIGHT], 0
            for other in range(len(prizes)):
                rank += int(prizes[other, PRECEDENCE] > prizes[prize, PRECEDENCE])
            distance, first = abs(down) + abs(right), GENERAL_FEATURES + PRIZE_FEATURES * rank
            features = (
                float(min(distance, 1)),
                down * scale,
                right * scale,
                float(min(max(down, -1), 1)),
                float(min(max(right, -1), 1)),
                distance * scale / 2,
                means[prize, 0],
                means[prize, 1],
            )
            for place in range(PRIZE_FEATURES):
                out[np.uint64(first + place)] = features[place]

    @lean_kernel
    def show_planes(self, out: Raw) -> None:
        """See `GridView`."""
        state, last, side = self.state, self.size - 1, 2 * self.size - 1
        plane, middle = side * side, last * side + last
        corner = middle - state[ROW] * side - state[COLUMN]
        for entry in range(len(out)):
            out[entry] = 0
        for along in range(self.size):
            out[corner + along] = out[corner + last * side + along] = 1
            out[corner + along * side] = out[corner + along * side + last] = 1
        for prize in range(len(self.prizes)):
            offset = self.prizes[prize, DOWN] * side + self.prizes[prize, RIGHT]
            out[plane + middle + offset] = offset != 0
        if state[TRIED] != NONE:
            for move in range(4):
                beside = middle + _down(move) * side + _right(move)
                out[2 * plane + beside] = OPEN[state[OPENED], move]
                out[3 * plane + beside] = state[TRIED] == move


@lean_kernel
def _precedence(slow_mean: float, distance: int, cell: int) -> int:
    """Untaken prizes come first, then higher slow means, nearer prizes and earlier cells."""
    return (int(distance > 0) << 60) + (int(slow_mean * 2**30) << 20) - (distance << 12) - cell


@lean_kernel
def _down(direction: int) -> int:
    return int(direction == 2) - int(direction == 0)


@lean_kernel
def _right(direction: int) -> int:
    return int(direction == 1) - int(direction == 3)
