"""The assistance game in PettingZoo, with a player in each seat."""

from typing import Any, SupportsIndex

import numpy as np
from gymnasium import spaces

from counterplay.core import checks
from counterplay.core.cooperative.assistance.levels import Level
from counterplay.core.cooperative.assistance.planning import driver_values
from counterplay.core.cooperative.assistance.problems import AssistanceProblem, AssistedProblem
from counterplay.core.cooperative.maze_maker import DOORS, OPEN
from counterplay.core.grids import MOVES
from counterplay.core.problems import Problem
from counterplay.envs.base import GRID_METADATA, Forecast
from counterplay.envs.canvas import Picture
from counterplay.envs.cooperative.assistance.cart import CELL, NONE, TAKEN, Cart, Raw
from counterplay.envs.cooperative.assistance.pictures import Trail
from counterplay.envs.cooperative.assistance.sources import LevelSource
from counterplay.envs.cooperative.assistance.views import FollowerView, View, view_of
from counterplay.envs.multiagent import SimultaneousGame


class MazeMakerAssistGame(SimultaneousGame[Level]):
    """`leader` opens doors while `follower` drives, and only the follower sees the values.

    The levels are those of the Gymnasium environment, seed for seed. Both players have the regret
    γᵗ (V*(s) − Q*(s, a, b)), where V* is the stationary value of the joint optimum. The game cannot
    know who follows, so an oracle in the leader's seat is told of an optimal follower.

    Args:
        observation: The leader's: `"vector"`, `"grid"` or `"pixels"`.
        horizon: The number of steps.

    Action:
        The leader's is `Discrete(6)`: open the doors NE, NS, NW, ES, EW or SW. The follower's is
        `Discrete(4)`: try north, east, south or west.

    Observation:
        The leader's is that of the Gymnasium environment. The follower's is the `"vector"`, and
        then the value of each untaken prize, divided by the largest absolute value.

    Reward:
        Both are paid the value of the untaken prize on which the cart stands, if any.
    """

    metadata = GRID_METADATA
    source_type = LevelSource
    source: LevelSource
    headline = "leader_loss"

    def __init__(
        self,
        *,
        observation: str = "vector",
        horizon: int = 40,
        render_mode: str | None = None,
        **levels: Any,
    ) -> None:
        super().__init__(LevelSource("optimal", **levels), horizon, render_mode)
        self._leader_view = view_of(observation, self.source.rules)
        self._follower_view = FollowerView(self.source.rules)
        self._seat(
            {"leader": self._leader_view.space(), "follower": self._follower_view.space()},
            {"leader": spaces.Discrete(len(DOORS)), "follower": spaces.Discrete(len(MOVES))},
        )

    def forecast(self, action: dict[str, int]) -> Forecast:
        """The chances of the cell reached."""
        chances = self._cart.outcomes(self.source.rules, action["leader"])[action["follower"]]
        return Forecast(chances, lambda _: self._cart.cell())

    def _problem_for(self, agent: str) -> Problem:
        if agent == "leader":
            return AssistanceProblem(
                self.source.rules, self._leader_view, **self._seat_fields(agent)
            )
        return AssistedProblem(self.source.rules, self._follower_view, **self._seat_fields(agent))

    def _metrics(self) -> dict[str, float]:
        shared = dict.fromkeys(("leader_loss", "regret_leader", "regret_follower"), self._regret)
        return shared | {"discounted_return": self._return}

    def _start(self) -> None:
        level, rules = self.instance, self.source.rules
        cart = self._cart = Cart.of(rules, self.horizon, False, self._noise)
        cart.prizes[:, CELL] = level.cells
        cart.begin(rules.size * level.start[0] + level.start[1])
        self._values = dict(zip(level.cells.tolist(), level.values, strict=True))
        self._optimum = driver_values(
            rules.floor, level.cells, np.array(level.values), rules.slip, rules.discount, True
        )
        self._owed = self._return = self._regret = 0.0
        self._trail = Trail(rules, cart)

    def _round(self, actions: list[SupportsIndex]) -> list[float]:
        action = checks.index("the leader's action", actions[0], len(DOORS))
        move = checks.index("the follower's action", actions[1], len(MOVES))
        rules, cart, reward = self.source.rules, self._cart, self._owed
        optimum, cell, weight = (
            self._optimum[cart.state[TAKEN]],
            cart.cell(),
            rules.discount**self.t,
        )
        rises = optimum[rules.floor.neighbours[cell]] - optimum[cell]
        gap = max(rises.max(), 0) - OPEN[action, move] * rises[move]
        self._regret += float(weight * rules.discount * (1 - 4 * rules.slip) * gap)
        self._return += weight * reward
        self._owed = 0.0 if cart.drive(action, move) == NONE else self._values[cart.cell()]
        if self.render_mode:
            self._trail.extend()
        return [reward] * 2

    def _observations(self) -> dict[str, np.ndarray]:
        leader, follower = self._leader_view, self._follower_view
        return {
            "leader": leader.finish(self._shown(leader)),
            "follower": follower.with_values(self._shown(follower), self._values),
        }

    def _shown(self, view: View) -> Raw:
        raw = np.empty(view.width, np.float32)
        self._cart._replace(centred=view.centred).show(self.t, raw)
        return raw

    def _render(self) -> Picture:
        return self._trail.picture(self.render_mode, self.instance.values)
