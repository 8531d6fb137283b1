"""Acting step by step in a tabular MDP, with exact regret."""

import pickle
from typing import Any, ClassVar, SupportsIndex

import numpy as np
from gymnasium import spaces

from counterplay.core import checks
from counterplay.core.mdp import MDP
from counterplay.core.problems import ControlProblem
from counterplay.envs.base import Env, Forecast, Source, Step
from counterplay.envs.compiled import WithWorld
from counterplay.envs.views import View, ViewAdapter
from counterplay.envs.walks import PaidWalker, Walk, WalkAdapter, Walker
from counterplay.kernels.compiling import Bound
from counterplay.kernels.draws import categorical

MAX_KEPT_BYTES = 2**30  # of a set of levels that are all kept solved
_ONLY = np.zeros(1, np.int64)


def _adapter(env: "TabularEnv") -> WalkAdapter | ViewAdapter:
    return WalkAdapter(env) if env.view is None else ViewAdapter(env)


class TabularEnv(WithWorld, Env[MDP]):
    """The observation is the state, and the reward is that of the state and action just left.

    `info["regret"]` is γᵗ (V*ₜ(s) − Q*ₜ(s, a)), by backward induction over the horizon. Its sum
    over an episode has the policy's regret as its mean.

    Attributes:
        view: Gives the observation in place of the state, if there is one.
        facts: `[1, …]`, what the view shows of the instance.
    """

    vector_adapter: ClassVar[Any] = staticmethod(_adapter)
    view: View | None = None
    facts: np.ndarray
    state: int
    _return: float
    _kept: dict[int, tuple[MDP, Walk]] | None = None  # by level

    def __init__(
        self,
        source: Source[MDP],
        shape: tuple[int, int],
        discount: float,
        horizon: int,
        render_mode: str | None,
        view: View | None = None,
    ) -> None:
        super().__init__(source, horizon, render_mode)
        self._states, self._actions, self.discount = *shape, discount
        self.view = view
        if view is not None:
            self.network_view = None
        self.observation_space = spaces.Discrete(self._states) if view is None else view.space
        self.action_space = spaces.Discrete(self._actions)
        self._solved: MDP | None = None

    @property
    def problem(self) -> ControlProblem:
        """The sizes and the discount, and nothing of the MDP itself."""
        return ControlProblem(self._states, self._actions, self.discount, **self._problem_fields())

    def step(self, action: SupportsIndex) -> Step:
        """Take an action."""
        if self.t >= self._last:
            raise self.out_of_turn()
        action = checks.index("action", action, self._actions)
        if self.render_mode:
            self.history.append((self.state, action))
        self.state, reward, gap = self._move.call(
            self._noise, self.state, action, self._last - self.t
        )
        weight = self.discount**self.t
        self._return += weight * reward
        self.t += 1
        shown = self.state if self.view is None else self._seen(self.view)
        return shown, reward, *self._flags(), {"regret": weight * gap}

    def feedback_in(self, observation: Any) -> int:
        """The state, whatever the view."""
        return observation if self.view is None else self.state

    def metrics(self) -> dict[str, float]:
        """The discounted return."""
        return {"return": self._return}

    def path(self) -> list[int]:
        """The states of the episode so far, if it is being rendered."""
        return [state for state, _ in self.history] + [self.state]

    def forecast(self, action: int) -> Forecast:
        """The chances of the next states."""
        row = self.instance.transitions[[self.state * self._actions + action]]
        return Forecast(row.toarray()[0], lambda step: self.feedback_in(step[0]))

    def walker(self) -> Walker:
        """The episode from here on, as a world."""
        return Walker.of(self.walk, self.horizon, self.state, self._noise)

    def lend_world(self) -> PaidWalker:
        """A step of our own keeps the state and the return in Python, which is quicker."""
        return PaidWalker(self.walker(), np.array([self._return]))

    def catch_up(self, world: PaidWalker, rounds: int) -> None:
        """Take over the state and the return."""
        super().catch_up(world, rounds)
        self.state, self._return = int(world.walker.state[0]), float(world.earned[0])

    def why_stepped(self) -> str | None:
        """A picture shows the whole path."""
        return "the environment is being rendered" if self.render_mode else super().why_stepped()

    def keep_levels(self) -> None:
        """Solve each level of a set only once, if the whole set fits in `MAX_KEPT_BYTES`."""
        self._kept = {}

    def _level_instance(self, level: int) -> MDP:
        kept = self._kept and self._kept.get(level)
        return kept[0] if kept else super()._level_instance(level)

    def _kept_walk(self) -> Walk:
        kept, levels = self._kept, self.source.level_set
        if kept is None or levels is None or self.level_seed is None:
            return self._walk()
        if self.level_seed in kept:
            return kept[self.level_seed][1]
        solved = self.instance, self._walk()
        if not kept and levels.count * len(pickle.dumps(solved)) > MAX_KEPT_BYTES:
            self._kept = None
        elif len(kept) < levels.count:
            kept[self.level_seed] = solved
        return solved[1]

    def _walk(self) -> Walk:
        return Walk.of(self.instance, self.horizon)

    def _seen(self, view: View) -> np.ndarray:
        return view.show(self.facts, _ONLY, np.array([self.state]))[0]

    def _start(self) -> int | np.ndarray:
        if self._solved is not self.instance:
            self.walk = self._kept_walk()
            self._move = Bound(self.walk, "move")
            self._solved = self.instance
            if self.view is not None:
                self.facts = self.view.facts(self.instance)[None]
        self.state = categorical(self._noise, self.instance.start)
        self.history: list[tuple[int, int]] = []  # states and actions, kept only for rendering
        self._return = 0.0
        return self.state if self.view is None else self._seen(self.view)
