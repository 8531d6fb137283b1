"""The assistance game in a native vector environment."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.assistance.deck import Deck, Tables
from counterplay.core.cooperative.assistance.levels import Level
from counterplay.envs.cooperative.assistance.cart import Raw
from counterplay.envs.cooperative.assistance.ride import WORD, Ride
from counterplay.envs.vector.adapters import Adapter
from counterplay.kernels.compiling import entry_point, lean_kernel
from counterplay.kernels.stacks import copy_of

_SEED, _WORD, _ROW = range(3)  # the columns of the loans


class RideAdapter(Adapter[Ride]):
    """The feedback is the reward. Copies enter their levels without the environment.

    A copy on a level that the environment has kept *borrows* the tables from `SolvedLevels.pool`.
    """

    model = ("tables",)
    common = ("size", "slip", "horizon", "centred", "discount", "unit", "orders")
    _is_stale = False

    def restart(self, stack: Ride, copies: Integers) -> np.ndarray | None:
        """Start again on a fixed level, whose tables the copies have."""
        level = self.env.source.fixed
        if level is None or not self.applies_to(self.env):
            return None
        return self._enter(stack, copies, np.full(len(copies), level.word))

    def redraw(
        self, stack: Ride, copies: Integers, rngs: Sequence[np.random.Generator]
    ) -> np.ndarray:
        """Draw a level for each copy, and solve it."""
        dealer = self.env.source.dealer
        words = [dealer.draw_word(rng) for rng in rngs]
        for copy, word in zip(copies.tolist(), words, strict=True):
            dealer.solve(word, stack.tables[copy])
        return self._enter(stack, copies, np.array(words))

    def enter_levels(self, stack: Ride, copies: Integers, seeds: Integers) -> np.ndarray:
        """Start on levels of the set, solving only those that the environment has not kept."""
        return self._enter(stack, copies, self._borrow(stack, copies, seeds))

    def instance(self, stack: Ride, copy: int) -> Level:
        """The copy's level."""
        return Level(self.env.source.dealer, int(stack.truth[copy, WORD]))

    def read(self, stack: Ride, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        return self._show(stack, self._everyone, t), out[1]

    def __getstate__(self) -> dict[str, object]:
        """A copy of the environment has an empty pool, and so must borrow anew."""
        return vars(self) | {"_is_stale": True}

    @cached_property
    def _everyone(self) -> Integers:
        return np.arange(len(self.noise))

    @cached_property
    def _loans(self) -> Integers:
        """For each copy, the seed and the word of the level last borrowed, and its pool row."""
        return np.full((len(self.noise), 3), -1)

    def _borrow(self, stack: Ride, copies: Integers, seeds: Integers) -> Integers:
        words, rows = self.env.solved.find(seeds.tolist(), stack.tables, copies)
        self._loans[copies] = np.column_stack([seeds, words, rows])
        return words

    def _enter(self, stack: Ride, copies: Integers, words: Integers) -> np.ndarray:
        arguments = stack, self.env.source.dealer.deck, copies, words
        entry_point(_enter_all, arguments)(*arguments)
        return self._show(stack, copies, np.zeros(len(copies), np.int64))

    def _show(self, stack: Ride, copies: Integers, t: Integers) -> np.ndarray:
        """What the copies show at the steps `t`. It also makes their next step's `look_up`."""
        if self._is_stale:
            borrowers = np.flatnonzero(self._loans[:, _WORD] == stack.truth[:, WORD])
            self._borrow(stack, borrowers, self._loans[borrowers, _SEED])
            self._is_stale = False
        raw = np.empty((len(copies), self.env.view.width), np.float32)
        arguments = stack, self.env.solved.pool, self._loans, copies, t, raw
        entry_point(_show_all, arguments)(*arguments)
        return self.env.view.finish(raw)


@lean_kernel
def _enter_all(rides: Ride, deck: Deck, copies: Integers, words: Integers) -> None:
    for place in range(len(copies)):
        copy_of(rides, copies[place]).enter(deck, words[place])


@lean_kernel
def _show_all(
    rides: Ride, pool: Tables, loans: Integers, copies: Integers, t: Integers, out: Raw
) -> None:
    for copy in copies:
        ride = copy_of(rides, copy)
        if loans[copy, _ROW] >= 0 and loans[copy, _WORD] == ride.truth[WORD]:
            ride.look_up(pool[loans[copy, _ROW] :])
        else:
            ride.look_up(ride.tables)
    for place in range(len(copies)):
        copy_of(rides, copies[place]).cart.show(t[place], out[place])
