"""An episode of the assistance game for people, who are shown the values too."""

from collections.abc import Sequence

import numpy as np

from counterplay.core.checks import Floats
from counterplay.core.cooperative.assistance.rules import Rules
from counterplay.core.cooperative.maze_maker import DOORS
from counterplay.envs import tiles
from counterplay.envs.canvas import Picture
from counterplay.envs.cooperative import maze_pictures
from counterplay.envs.cooperative.assistance.cart import CELL, NONE, OPENED, TAKEN, TRIED, Cart

_DIRECTIONS = "north", "east", "south", "west"


class Trail:
    """The cells that a cart has passed, and the doors that were last opened in each."""

    def __init__(self, rules: Rules, cart: Cart) -> None:
        self.rules, self.cart = rules, cart
        self.path = [self._place()]
        self.doors = np.full((rules.size, rules.size), NONE)

    def extend(self) -> None:
        """Take in the step that the cart has just made."""
        self.doors[self.path[-1]] = self.cart.state[OPENED]
        self.path.append(self._place())

    def picture(self, mode: str | None, values: Sequence[float] | Floats) -> Picture:
        """The frame or the text, with the `values` in force."""
        state = self.cart.state.tolist()
        maze = self.rules.maze(self.cart.prizes[:, CELL], values)
        taken = frozenset(n for n in range(len(values)) if state[TAKEN] >> n & 1)
        title = "The start"
        if (move := state[TRIED]) != NONE:
            one, other = (_DIRECTIONS[door] for door in DOORS[state[OPENED]])
            title = f"Tried {_DIRECTIONS[move]}, with {one} and {other} open"
        if mode == "ansi":
            layers = maze.layers
            first = layers.index(taken) * maze.size**2
            states = [first + maze.size * row + column for row, column in self.path]
            doors = np.tile(self.doors.ravel(), len(layers))
            return f"{title}\n{maze_pictures.text(maze, doors, states, False)}"
        untaken = [prize for n, prize in enumerate(maze.prizes) if n not in taken]
        tried = None if move == NONE else (*self.path[-2], move)
        board = maze_pictures.rooms(self.doors, untaken, self.path, tried)
        return tiles.frame([board], [title], maze_pictures.KEYS)

    def _place(self) -> tuple[int, int]:
        row, column = self.cart.state[:2].tolist()
        return row, column
