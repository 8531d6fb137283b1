"""One episode with a scripted follower, as a world for the scalar and the vector environment."""

from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.assistance.deck import WHOLE, Deck, Tables, next_order
from counterplay.core.cooperative.assistance.levels import Dealer
from counterplay.core.cooperative.assistance.rules import OPEN
from counterplay.envs.cooperative.assistance.cart import COLUMN, NONE, PRIZES, ROW, TAKEN, Cart, Raw
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import uniform

WORD, ORDER, FOUND = range(3)  # the entries of `Ride.truth`
WEIGHT, EARNED, RATE = range(3)  # the entries of `Ride.tally`


class Ride(NamedTuple):
    """The cart, and what the leader does not see.

    Attributes:
        orders, unit: See `Deck`.
        truth: The level's word, the order in force, and the prize that the next step pays.
        tally: γᵗ, the discounted return so far, and the partner's rate of change.
    """

    cart: Cart
    discount: float
    unit: float
    orders: Floats
    tables: Tables
    truth: Integers
    tally: Floats

    @classmethod
    def of(cls, cart: Cart, dealer: Dealer) -> "Ride":
        """A ride that is on no level yet."""
        deck, tables = dealer.deck, np.zeros(dealer.shape, np.int32)
        truth, tally = np.zeros(3, np.int64), np.zeros(3)
        return cls(cart, deck.floor.discount, deck.unit, deck.orders, tables, truth, tally)

    @lean_kernel
    def enter(self, deck: Deck, word: int, out: Raw) -> None:
        """Start on a level, and write the first observation. The caller supplies the tables."""
        start, order, partner = deck.deal(word, self.cart.state[PRIZES:])
        self.cart.begin(start)
        self.truth[WORD], self.truth[ORDER], self.truth[FOUND] = word, order, NONE
        self.tally[WEIGHT], self.tally[EARNED], self.tally[RATE] = 1.0, 0.0, deck.rate(partner)
        self.cart.show(0, out)

    @lean_kernel
    def step(self, t: int, action: int) -> tuple[float, float]:
        """Return the reward, and the regret γᵗ (V*(s) − Q*(s, a)): see `Rules.door_gains`."""
        cart, truth, tally = self.cart, self.truth, self.tally
        order, weight, rate = truth[ORDER], tally[WEIGHT], tally[RATE]
        table = self.tables[order if rate > 0 else 0, cart.state[TAKEN]]
        row, column, cell, last = cart.state[ROW], cart.state[COLUMN], cart.cell(), cart.size - 1
        first, second = np.int64(table[cell, 0]), np.int64(table[cell, 1])
        third, here = np.int64(table[cell, 2]), np.int64(table[cell, 3])
        north = first * (table[cell - cart.size * (row > 0), 3] - here)
        east = (second - first) * (table[cell + (column < last), 3] - here)
        south = (third - second) * (table[cell + cart.size * (row < last), 3] - here)
        west = (WHOLE - third) * (table[cell - (column > 0), 3] - here)
        best = max(max(north, east) + max(south, west), max(north + east, south + west))
        is_open = OPEN[action]
        opened = is_open[0] * north + is_open[1] * east + is_open[2] * south + is_open[3] * west
        gap = (best - opened) * (self.unit / WHOLE) * self.discount * (1 - 4 * cart.slip)

        reward = 0.0 if truth[FOUND] == NONE else self.orders[order, truth[FOUND]]
        draw = int(uniform(cart.rng) * WHOLE)
        truth[FOUND] = cart.drive(action, int(draw >= first) + (draw >= second) + (draw >= third))
        if rate > 0:
            truth[ORDER] = next_order(truth[WORD], t, order, len(self.orders), rate)
        tally[EARNED] += weight * reward
        tally[WEIGHT] = weight * self.discount
        return reward, weight * gap

    @lean_kernel
    def step_and_show(self, t: int, action: int, out: Raw) -> tuple[float, float]:
        """`step`, which also writes the next observation."""
        outcome = self.step(t, action)
        self.cart.show(t + 1, out)
        return outcome
