"""One episode with a scripted follower, as a world for the scalar and the vector environment."""

from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.assistance.deck import WHOLE, Deck, Tables, next_order
from counterplay.core.cooperative.assistance.levels import Dealer
from counterplay.core.cooperative.maze_maker import OPEN
from counterplay.envs.cooperative.assistance.cart import CELL, COLUMN, NONE, ROW, TAKEN, Cart, Raw
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import uniform

WORD, ORDER, TABLE, FOUND = range(4)  # the entries of `Ride.truth`
WEIGHT, EARNED, RATE = range(3)  # the entries of `Ride.tally`


class Ride(NamedTuple):
    """The cart, and what the leader does not see.

    Attributes:
        orders, unit: See `Deck`.
        truth: The level's word, the order in force, its place in `tables`, and the prize that the
            next step pays.
        tally: γᵗ, the discounted return so far, and the partner's rate of change.
        nearby: The present state's four entries of `tables`, and V* of its four neighbours.
    """

    cart: Cart
    discount: float
    unit: float
    orders: Floats
    tables: Tables
    truth: Integers
    tally: Floats
    nearby: Integers

    @classmethod
    def of(cls, cart: Cart, dealer: Dealer) -> "Ride":
        """A ride that is on no level yet."""
        deck, tables = dealer.deck, np.zeros(dealer.shape, np.int32)
        state = np.zeros(4, np.int64), np.zeros(3), np.zeros(8, np.int64)
        return cls(cart, deck.floor.discount, deck.unit, deck.orders, tables, *state)

    @lean_kernel
    def enter(self, deck: Deck, word: int) -> None:
        """Start on a level. The caller supplies its tables."""
        start, order, partner = deck.deal(word, self.cart.prizes[:, CELL])
        self.cart.begin(start)
        self.truth[WORD], self.truth[ORDER], self.truth[FOUND] = word, order, NONE
        self.tally[WEIGHT], self.tally[EARNED], self.tally[RATE] = 1.0, 0.0, deck.rate(partner)
        self.truth[TABLE] = order if deck.rate(partner) > 0 else 0

    @lean_kernel
    def look_up(self, tables: Tables) -> None:
        """Read the present state's entries of the level's tables into `nearby`, for `step`.

        Many copies' tables do not fit the processor's cache. In a short loop of its own, this waits
        for the memory of several copies at once.
        """
        cart, nearby, last = self.cart, self.nearby, self.cart.size - 1
        table = tables[self.truth[TABLE], cart.state[TAKEN]]
        row, column, cell = cart.state[ROW], cart.state[COLUMN], cart.cell()
        north, east = cell - cart.size * int(row > 0), cell + int(column < last)
        south, west = cell + cart.size * int(row < last), cell - int(column > 0)
        own = table[cell, 0], table[cell, 1], table[cell, 2], table[cell, 3]
        around = table[north, 3], table[east, 3], table[south, 3], table[west, 3]
        nearby[0], nearby[1], nearby[2], nearby[3] = own
        nearby[4], nearby[5], nearby[6], nearby[7] = around

    @lean_kernel
    def step(self, t: int, action: int) -> tuple[float, float]:
        """Return the reward, and the regret γᵗ (V*(s) − Q*(s, a)): see `Rules.door_gains`."""
        cart, truth, tally, nearby = self.cart, self.truth, self.tally, self.nearby
        order, weight, rate = truth[ORDER], tally[WEIGHT], tally[RATE]
        first, second, third, here = nearby[0], nearby[1], nearby[2], nearby[3]
        north, east = first * (nearby[4] - here), (second - first) * (nearby[5] - here)
        south, west = (third - second) * (nearby[6] - here), (WHOLE - third) * (nearby[7] - here)
        best = max(max(north, east) + max(south, west), max(north + east, south + west))
        is_open = OPEN[action]
        opened = is_open[0] * north + is_open[1] * east + is_open[2] * south + is_open[3] * west
        gap = (best - opened) * (self.unit / WHOLE) * self.discount * (1 - 4 * cart.slip)

        reward = 0.0 if truth[FOUND] == NONE else self.orders[order, truth[FOUND]]
        draw = int(uniform(cart.rng) * WHOLE)
        truth[FOUND] = cart.drive(
            action, int(draw >= first) + int(draw >= second) + int(draw >= third)
        )
        if rate > 0:
            truth[ORDER] = truth[TABLE] = next_order(truth[WORD], t, order, len(self.orders), rate)
        tally[EARNED] += weight * reward
        tally[WEIGHT] = weight * self.discount
        return reward, weight * gap

    @lean_kernel
    def enter_and_show(self, deck: Deck, word: int, out: Raw) -> None:
        """`enter` and `look_up`, and then write the first observation."""
        self.enter(deck, word)
        self.look_up(self.tables)
        self.cart.show(0, out)

    @lean_kernel
    def step_and_show(self, t: int, action: int, out: Raw) -> tuple[float, float]:
        """`step` and `look_up`, and then write the next observation."""
        outcome = self.step(t, action)
        self.look_up(self.tables)
        self.cart.show(t + 1, out)
        return outcome
