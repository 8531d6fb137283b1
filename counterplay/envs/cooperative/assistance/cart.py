"""The cart, and all that a leader may see. Nothing here holds a value or a kind of follower."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.assistance.rules import OPEN, Rules
from counterplay.core.grids import MOVES
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, uniform

Raw = NDArray[np.float32]  # an observation's features, or its flattened planes

ROW, COLUMN, TAKEN, TRIED, OPENED, PRIZES = range(6)  # the entries of `Cart.state`
NONE = -1  # in place of a direction, an action or a prize
GENERAL_FEATURES, PRIZE_FEATURES, PLANES = 8, 8, 4
RATES = 0.5, 0.15  # of the running means

_DOWN, _RIGHT = np.array([*MOVES, (0, 0)]).T.copy()
_STAY = len(MOVES)


class Cart(NamedTuple):
    """The cart on a level, moving as in `MazeMaker`.

    Attributes:
        centred: Whether `show` writes planes, and not features.
        state: The row and the column, the bit mask of the prizes taken, the latest direction tried
            and action of the leader, and from `PRIZES` on the cell of each prize.
        places: `[cell, 2]`, each cell's row and column.
        means: `[prize, rate]`, running means of +1 for a try towards the prize and −1 for another.
    """

    size: int
    slip: float
    horizon: int
    centred: bool
    state: Integers
    places: Integers
    means: Floats
    rng: KernelStream

    @classmethod
    def of(cls, rules: Rules, horizon: int, centred: bool, rng: KernelStream) -> "Cart":
        """A cart that is on no level yet."""
        size, count = rules.size, len(rules.values)
        places = np.column_stack(divmod(np.arange(size**2), size))
        state, means = np.zeros(PRIZES + count, np.int64), np.zeros((count, len(RATES)))
        return cls(size, rules.slip, horizon, centred, state, places, means, rng)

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
        """Stand at the start, with no history."""
        state = self.state
        state[ROW], state[COLUMN] = self.places[start, 0], self.places[start, 1]
        state[TAKEN], state[TRIED], state[OPENED] = 0, NONE, NONE
        for prize in range(len(self.means)):
            self.means[prize, 0] = self.means[prize, 1] = 0.0

    @lean_kernel
    def drive(self, action: int, move: int) -> int:
        """Try a move while the leader opens doors. Return the untaken prize reached, or `NONE`."""
        state, means, last = self.state, self.means, self.size - 1
        row, column, taken = state[ROW], state[COLUMN], state[TAKEN]
        share = uniform(self.rng)
        way = _STAY - (_STAY - move) * OPEN[action, move]
        if share < 4 * self.slip:
            way = int(share / self.slip) & 3
        state[ROW] = min(max(row + _DOWN[way], 0), last)
        state[COLUMN] = min(max(column + _RIGHT[way], 0), last)
        reached, found = self.cell(), NONE
        for prize in range(len(means)):
            cell, untaken = state[PRIZES + prize], 1 - (taken >> prize & 1)
            down, right = self.places[cell, 0] - row, self.places[cell, 1] - column
            towards = 2.0 * (down * _DOWN[move] + right * _RIGHT[move] > 0) - 1
            means[prize, 0] += untaken * RATES[0] * (towards - means[prize, 0])
            means[prize, 1] += untaken * RATES[1] * (towards - means[prize, 1])
            if (cell == reached) & untaken:
                found, state[TAKEN] = prize, taken | 1 << prize
        state[TRIED], state[OPENED] = move, action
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
        state, means, scale = self.state, self.means, 1 / (self.size - 1)
        row, column = state[ROW], state[COLUMN]
        for move in range(4):
            out[move] = state[TRIED] == move
        out[4], out[5] = 2 * row * scale - 1, 2 * column * scale - 1
        out[6], out[7] = t / self.horizon, 1 / (1 + t)
        for prize in range(len(means)):
            cell, untaken = state[PRIZES + prize], 1 - (state[TAKEN] >> prize & 1)
            down = untaken * (self.places[cell, 0] - row)
            right = untaken * (self.places[cell, 1] - column)
            rank, own = 0, self.precedence(prize)
            for other in range(len(means)):
                rank += self.precedence(other) > own
            first = np.uint64(GENERAL_FEATURES + PRIZE_FEATURES * rank)
            slot = out[first:]
            slot[0], slot[1], slot[2] = untaken, down * scale, right * scale
            slot[3], slot[4] = (down > 0) - (down < 0), (right > 0) - (right < 0)
            slot[5] = (abs(down) + abs(right)) * scale / 2
            slot[6], slot[7] = means[prize, 0], means[prize, 1]

    @lean_kernel
    def precedence(self, prize: int) -> int:
        """Untaken prizes come first, then higher slow means, nearer prizes and earlier cells."""
        state, cell = self.state, self.state[PRIZES + prize]
        distance = abs(self.places[cell, 0] - state[ROW]) + abs(
            self.places[cell, 1] - state[COLUMN]
        )
        taken = state[TAKEN] >> prize & 1
        return (int(self.means[prize, 1] * 2**30) << 20) - (taken << 60) - (distance << 12) - cell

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
        for prize in range(len(self.means)):
            place = self.places[state[PRIZES + prize]]
            out[plane + corner + place[0] * side + place[1]] = 1 - (state[TAKEN] >> prize & 1)
        if state[TRIED] != NONE:
            for move in range(4):
                beside = middle + _DOWN[move] * side + _RIGHT[move]
                out[2 * plane + beside] = OPEN[state[OPENED], move]
                out[3 * plane + beside] = state[TRIED] == move
