"""The assistance game in a native vector environment."""

from collections.abc import Sequence

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.assistance.deck import Deck
from counterplay.core.cooperative.assistance.levels import Level
from counterplay.envs.cooperative.assistance.cart import Cart, Raw
from counterplay.envs.cooperative.assistance.ride import WORD, Ride
from counterplay.envs.vector.adapters import Adapter
from counterplay.kernels.compiling import entry_point, lean_kernel
from counterplay.kernels.stacks import copy_of


class RideAdapter(Adapter[Ride]):
    """The feedback is the reward. Copies enter their levels without the environment."""

    model = ("tables",)
    common = ("size", "slip", "horizon", "centred", "places", "discount", "unit", "orders")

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
        """Copy the levels from those that the environment has solved."""
        words = self.env.solved.load(seeds.tolist(), stack.tables, copies)
        return self._enter(stack, copies, words)

    def instance(self, stack: Ride, copy: int) -> Level:
        """The copy's level."""
        return Level(self.env.source.dealer, int(stack.truth[copy, WORD]))

    def read(self, stack: Ride, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        arguments = stack.cart, t, np.empty((len(t), self.env.view.width), np.float32)
        entry_point(_show_all, arguments)(*arguments)
        return self.env.view.finish(arguments[2]), out[1]

    def _enter(self, stack: Ride, copies: Integers, words: Integers) -> np.ndarray:
        raw = np.empty((len(copies), self.env.view.width), np.float32)
        arguments = stack, self.env.source.dealer.deck, copies, words, raw
        entry_point(_enter_all, arguments)(*arguments)
        return self.env.view.finish(raw)


@lean_kernel
def _show_all(carts: Cart, t: Integers, out: Raw) -> None:
    for copy in range(len(t)):
        copy_of(carts, copy).show(t[copy], out[copy])


@lean_kernel
def _enter_all(rides: Ride, deck: Deck, copies: Integers, words: Integers, out: Raw) -> None:
    for place in range(len(copies)):
        copy_of(rides, copies[place]).enter(deck, words[place], out[place])
