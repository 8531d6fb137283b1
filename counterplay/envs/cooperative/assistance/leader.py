"""The leader's seat of the assistance game, beside a scripted follower."""

from typing import Any, ClassVar, SupportsIndex

import numpy as np
from gymnasium import spaces

from counterplay.core import checks
from counterplay.core.cooperative.assistance.levels import Level
from counterplay.core.cooperative.assistance.partners import Partners
from counterplay.core.cooperative.assistance.problems import AssistanceProblem
from counterplay.core.cooperative.maze_maker import DOORS
from counterplay.envs.base import GRID_METADATA, Env, Forecast, Step
from counterplay.envs.canvas import Picture
from counterplay.envs.cooperative.assistance.cart import TAKEN, TRIED, Cart
from counterplay.envs.cooperative.assistance.pictures import Trail
from counterplay.envs.cooperative.assistance.ride import EARNED, ORDER, Ride
from counterplay.envs.cooperative.assistance.solved import SolvedLevels
from counterplay.envs.cooperative.assistance.sources import LevelSource
from counterplay.envs.cooperative.assistance.vector import RideAdapter
from counterplay.envs.cooperative.assistance.views import view_of
from counterplay.kernels.compiling import Bound


class MazeMakerAssistEnv(Env[Level]):
    """Open doors for a follower of an unknown kind, without knowing which prize has which value.

    Each reset draws a level: the start, the prizes, a permutation of `values` and a follower. In a
    step the leader opens two doors while the follower tries a direction, as in Maze-Maker.

    `info["regret"]` is γᵗ (V*(s) − Q*(s, a)), where V* is the stationary value of a leader who
    knows the values in force and the follower. Even the Bayes-optimal leader has some regret.

    Args:
        partners: The kinds of follower, drawn uniformly: `"train"`, `"test"`, or a list of names
            such as `"myopic(discount=0.5)"` and `"fickle(rate=0.05)"`, or of functions from the
            follower's `MDP` to a policy. See `core.Follower`.
        observation: `"vector"`, `"grid"` or `"pixels"`.
        horizon: The number of steps, after which the episode is truncated.

    Action:
        `Discrete(6)`: open the doors NE, NS, NW, ES, EW or SW.

    Observation:
        The cart, the untaken prizes and the latest direction tried, but never a value or the kind.
        `"vector"` adds running means of the tries, so that a policy needs no memory. `"grid"` is
        four planes centred on the cart, and `"pixels"` is a picture of them.

    Reward:
        The value of the untaken prize on which the cart stands, if any. It is hidden in evaluation.
    """

    metadata = GRID_METADATA
    source_type = LevelSource
    vector_adapter: ClassVar[Any] = RideAdapter
    info_keys = ("regret",)
    source: LevelSource
    world: Ride

    def __init__(
        self,
        *,
        partners: Partners = "train",
        observation: str = "vector",
        horizon: int = 40,
        render_mode: str | None = None,
        **levels: Any,
    ) -> None:
        super().__init__(LevelSource(partners, **levels), horizon, render_mode)
        self.view = view_of(observation, self.source.rules)
        self.observation_space, self.action_space = self.view.space(), spaces.Discrete(len(DOORS))
        self.solved = SolvedLevels(self.source)
        cart = Cart.of(self.source.rules, self.horizon, self.view.centred, np.zeros(4, np.uint64))
        self.world = Ride.of(cart, self.source.dealer)
        self._raw = np.zeros(self.view.width, np.float32)
        self._solved_word: int | None = None

    @property
    def problem(self) -> AssistanceProblem:
        """The rules and the form of the observations, which are the same for every level."""
        return AssistanceProblem(self.source.rules, self.view, **self._problem_fields())

    def step(self, action: SupportsIndex) -> Step:
        """Open two doors."""
        t, last = self.t, self._last
        if t >= last:
            raise self.out_of_turn()
        reward, regret = self._step.call(t, checks.index("action", action, 6), self._raw)
        self.t = t = t + 1
        if self.render_mode:
            self._trail.extend()
        return self.view.finish(self._raw.copy()), reward, False, t >= last, {"regret": regret}

    def metrics(self) -> dict[str, float]:
        """The discounted return."""
        return {"return": float(self.world.tally[EARNED])}

    def forecast(self, action: int) -> Forecast:
        """The chances of the direction tried and the cell reached, as `cells·direction + cell`."""
        rules, cart = self.source.rules, self.world.cart
        policy, _ = self.instance.solve(int(self.world.truth[ORDER]))
        chances = policy[cart.state[TAKEN], cart.cell(), :, None] * cart.outcomes(rules, action)
        return Forecast(chances.ravel(), lambda _: rules.size**2 * cart.state[TRIED] + cart.cell())

    def _start(self) -> np.ndarray:
        world, dealer, word = self.world, self.source.dealer, self.instance.word
        if world.cart.rng is not self._noise:
            world = self.world = world._replace(cart=world.cart._replace(rng=self._noise))
            self._enter, self._step = Bound(world, "enter_and_show"), Bound(world, "step_and_show")
        if word != self._solved_word:
            self._solved_word = None  # a user's follower may raise
            if self.level_seed is None:
                dealer.solve(word, world.tables)
            else:
                self.solved.load(self.level_seed, word, world.tables)
            self._solved_word = word
        self._enter.call(dealer.deck, word, self._raw)
        if self.render_mode:
            self._trail = Trail(self.source.rules, world.cart)
        return self.view.finish(self._raw.copy())

    def _render(self) -> Picture:
        return self._trail.picture(self.render_mode, self.world.orders[self.world.truth[ORDER]])
