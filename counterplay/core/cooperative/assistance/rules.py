"""What all levels of an assistance game share, and what a leader may therefore know."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.assistance.partners import MAX_DISCOUNT, Partner
from counterplay.core.cooperative.assistance.planning import Floor, follower_policy, leader_values
from counterplay.core.cooperative.game import Game
from counterplay.core.cooperative.maze_maker import OPEN, Maze, MazeMaker
from counterplay.core.mdp import MDP

MAX_SIZE, MAX_PRIZES, MAX_VALUE = 32, 5, 1e6


@dataclass(frozen=True)
class Rules:
    """The grid, the prizes' values in any order, and the laws of motion.

    A cell is `size·row + column`. Tables are `[layer, cell]`, where bit n of the layer tells that
    prize n is taken. A prize counts as taken from the moment that the cart stands on it.
    """

    size: int
    values: tuple[float, ...]
    slip: float
    discount: float

    @classmethod
    def build(cls, size: int, values: ArrayLike, slip: float, discount: float) -> "Rules":
        """Validate the arguments, and sort the values so that their order tells nothing."""
        size = checks.integer("size", size, 2, MAX_SIZE)
        worths = checks.array("values", values, (None,), -MAX_VALUE, MAX_VALUE)
        most = min(MAX_PRIZES, size**2 - 1)
        if not 0 < len(worths) <= most:
            raise ValueError(f"values must hold 1 to {most} numbers, got {checks.shown(values)}")
        slip, discount = (
            checks.number("slip", slip, 0, 0.25),
            checks.discount(discount, MAX_DISCOUNT),
        )
        return cls(size, tuple(sorted(worths.tolist(), reverse=True)), slip, discount)

    @cached_property
    def floor(self) -> Floor:
        """The grid, for kernels."""
        return Floor.of(self.size, self.slip, self.discount)

    @cached_property
    def orders(self) -> Floats:
        """`[order, prize]`: each distinct way to share the values among the prizes."""
        return np.array(list(dict.fromkeys(permutations(self.values))))

    def maze(self, prizes: Sequence[int] | Integers, values: Sequence[float] | Floats) -> Maze:
        """The layout with prizes in these cells."""
        pairs = zip(prizes, values, strict=True)
        return Maze(self.size, tuple((*divmod(int(c), self.size), float(v)) for c, v in pairs))

    def game(self, prizes: Integers, values: Floats, start: int) -> Game:
        """The same level as a `Game`, whose states are numbered as in `Maze`."""
        game = MazeMaker(self.maze(prizes, values), self.slip, self.discount)
        return Game(game.transitions, game.rewards, self.discount, start, game.shape[1:])

    def follower_mdp(self, prizes: Integers, values: Floats, start: int) -> MDP:
        """The MDP of a follower whose door is always open, with states numbered as in `Maze`."""
        return _OpenDoors(self, prizes, values, start)

    def policy(self, partner: Partner, prizes: Integers, values: Floats, start: int) -> Floats:
        """`[layer, cell, direction]`: the chances of what a partner tries."""
        if partner.is_built_in:
            traits = partner.traits(self.slip, self.discount)
            return follower_policy(self.floor, prizes, values, traits)
        policy = partner.follower.respond(self.follower_mdp(prizes, values, start))
        masks = [sum(1 << prize for prize in layer) for layer in self.maze(prizes, values).layers]
        return policy.reshape(len(masks), -1, 4)[np.argsort(masks)]

    def solve(
        self, partner: Partner, prizes: Integers, values: Floats, start: int
    ) -> tuple[Floats, Floats]:
        """The partner's `policy`, and V* `[layer, cell]` of a leader who knows that policy."""
        policy = self.policy(partner, prizes, values, start)
        return policy, leader_values(self.floor, prizes, values, policy)

    def door_gains(self, policy: Floats, optimum: Floats, layer: int, cell: int) -> Floats:
        """`[…, direction]`: what each open door adds to Q*, from tables or stacks of `solve`.

            gain(d) = γ (1 − 4 slip) π(d | s) (V*(s + d) − V*(s))

        So the best action opens the two doors with the largest gains.
        """
        here = optimum[..., layer, :]
        rises = here[..., self.floor.neighbours[cell]] - here[..., cell, None]
        return self.discount * (1 - 4 * self.slip) * policy[..., layer, cell, :] * rises


class _OpenDoors(MDP):
    _level: tuple[Rules, Integers, Floats, int]

    def __init__(self, rules: Rules, prizes: Integers, values: Floats, start: int) -> None:
        game = rules.game(prizes, values, start)
        states = np.arange(game.shape[0])[:, None]
        rows = np.ravel_multi_index((states, OPEN.argmax(axis=0), range(4)), game.shape)
        super().__init__(game.transitions[rows.ravel()], game.rewards, rules.discount, start)
        self._set(_level=(rules, prizes, values, start))

    def without_slips(self) -> MDP:
        """The same level with `slip=0`, also where a slip is the likeliest move."""
        rules, *layout = self._level
        return _OpenDoors(replace(rules, slip=0.0), *layout)  # type: ignore[arg-type]
