"""Dealing and solving levels in kernels. One random 63-bit *word* decides a whole level."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.assistance.planning import Floor, follower_policy, leader_values
from counterplay.kernels.compiling import kernel, lean_kernel

# A solved level is `[order, layer, cell, 4]` in fixed point, which takes 16 bytes a state and keeps
# nine digits. The first three entries are the follower's cumulative chances of north, east and
# south, as shares of `WHOLE`. The last is V*, in multiples of `Deck.unit`. Only a fickle partner
# uses more than one order.
Tables = NDArray[np.int32]
WHOLE = 2**30
DRAWN = -1  # in place of a cell or an order that the user has not fixed

_PARTNER, _ORDER, _START, _PRIZES, _CHANGES = 0, 1, 2, 3, 16  # the places of a word's draws
_RATE = 5  # in `Partner.traits`
_GOLDEN, _MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_MIX_AGAIN = np.uint64(0x94D049BB133111EB)


class Deck(NamedTuple):
    """The levels of an environment, as kernels take them.

    Attributes:
        orders: See `Rules.orders`.
        traits: `[partner, trait]`: see `Partner.traits`.
        start, prizes, order: Cells and a row of `orders`, or `DRAWN`.
        unit: The value of 1 in `Tables`.
    """

    floor: Floor
    orders: Floats
    traits: Floats
    start: int
    prizes: Integers
    order: int
    unit: float

    @lean_kernel
    def deal(self, word: int, prizes: Integers) -> tuple[int, int, int]:
        """Write the cells of the prizes, and return the start, the order and the partner."""
        cells, count, start = len(self.floor.sweep), len(prizes), self.start
        for prize in range(count):
            prizes[prize] = self.prizes[prize]
        if start == DRAWN:
            start = _free_cell(_share(word, _START), cells, DRAWN, prizes)
        for prize in range(count):
            if prizes[prize] == DRAWN:
                prizes[prize] = _free_cell(_share(word, _PRIZES + prize), cells, start, prizes)
        order = int(_share(word, _ORDER) * len(self.orders)) if self.order == DRAWN else self.order
        return start, order, int(_share(word, _PARTNER) * len(self.traits))

    @lean_kernel
    def rate(self, partner: int) -> float:
        """See `Partner.rate`."""
        return self.traits[partner, _RATE]

    @kernel
    def solve(self, word: int, tables: Tables) -> int:
        """Write the tables of a level with a built-in partner. Return how many orders they hold."""
        prizes = np.empty(len(self.prizes), np.int64)
        _, order, partner = self.deal(word, prizes)
        first, count = (0, len(self.orders)) if self.rate(partner) > 0 else (order, 1)
        for place in range(count):
            values = self.orders[first + place]
            policy = follower_policy(self.floor, prizes, values, self.traits[partner])
            pack(
                policy, leader_values(self.floor, prizes, values, policy), self.unit, tables[place]
            )
        return count


@kernel
def pack(policy: Floats, optimum: Floats, unit: float, table: Tables) -> None:
    """Write a policy and V* into one order's table."""
    scale = 1 / unit
    for layer in range(len(table)):
        for cell in range(table.shape[1]):
            total = 0.0
            for move in range(3):
                total += policy[layer, cell, move]
                table[layer, cell, move] = np.rint(total * WHOLE)
            table[layer, cell, 3] = np.rint(optimum[layer, cell] * scale)


@lean_kernel
def next_order(word: int, t: int, order: int, orders: int, rate: float) -> int:
    """The order in force after step `t`: with chance `rate` any of them, and else the same."""
    share = _share(word, _CHANGES + t)
    return min(int(share / rate * orders), orders - 1) if share < rate else order


@lean_kernel
def _share(word: int, place: int) -> float:
    """Draw number `place` from [0, 1), by SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(word) + _GOLDEN * np.uint64(place + 1)
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_AGAIN
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@lean_kernel
def _free_cell(share: float, cells: int, start: int, prizes: Integers) -> int:
    """The cell at this share of those that hold neither the start nor a prize."""
    free = cells - (start != DRAWN)
    for prize in prizes:
        free -= prize != DRAWN
    cell = rank = int(share * free)
    for _ in range(len(prizes) + 1):  # each pass steps over the used cells up to `cell`
        passed = int(DRAWN < start <= cell)
        for prize in prizes:
            passed += DRAWN < prize <= cell
        cell = rank + passed
    return cell
