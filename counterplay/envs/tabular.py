"""Acting step by step in a tabular MDP, with exact regret."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.jit import Bound, lean_kernel
from counterplay.core.mdp import MDP
from counterplay.core.problems import ControlProblem
from counterplay.core.solvers import backward_induction
from counterplay.core.streams import Words, categorical, uniform
from counterplay.core.transitions import Rows, next_state_and_expectation
from counterplay.envs.base import Env, Source, Step


class Walk(NamedTuple):
    """An MDP with its optimal values `[steps to go, s]`, as the step kernel takes it.

    Attributes:
        payoffs: `[s, s']`, paid in place of the mean reward; or empty.
        coins: Whether a reward is 1 or 0, with its mean as the chance.
    """

    rows: Rows
    rewards: Floats
    values: Floats
    discount: float
    payoffs: Floats
    coins: bool

    @classmethod
    def of(cls, mdp: MDP, horizon: int) -> "Walk":
        """Solve an MDP by backward induction."""
        rewards = mdp.action_rewards()
        values = backward_induction(mdp.transitions, rewards, mdp.discount, horizon)
        rows = Rows.of(mdp.transitions).evened()
        return cls(rows, rewards, values, mdp.discount, np.zeros((0, 0)), False)

    @lean_kernel
    def move(self, rng: Words, state: int, action: int, to_go: int) -> tuple[int, float, float]:
        """Return the next state, the reward, and V* − Q* of the action."""
        row, reward = state * self.rewards.shape[1] + action, self.rewards[state, action]
        to_go = min(to_go, len(self.values) - 1)
        reached, future = next_state_and_expectation(self.rows, row, rng, self.values[to_go - 1])
        q = reward + self.discount * future
        if len(self.payoffs):
            reward = self.payoffs[state, reached]
        elif self.coins:
            reward = 1.0 * (uniform(rng) < reward)
        return reached, reward, self.values[to_go, state] - q


class TabularEnv(Env[MDP]):
    """The observation is the state, and the reward is that of the state and action just left.

    `info["regret"]` is γᵗ (V*ₜ(s) − Q*ₜ(s, a)), by backward induction over the horizon. Its sum
    over an episode has the policy's regret as its mean.
    """

    state: int
    _return: float

    def __init__(
        self,
        source: Source[MDP],
        shape: tuple[int, int],
        discount: float,
        horizon: int,
        render_mode: str | None,
    ) -> None:
        super().__init__(source, horizon, render_mode)
        self._states, self._actions, self.discount = *shape, discount
        self.observation_space = spaces.Discrete(self._states)
        self.action_space = spaces.Discrete(self._actions)
        self._solved: MDP | None = None

    @property
    def problem(self) -> ControlProblem:
        """The sizes and the discount, and nothing of the MDP itself."""
        return ControlProblem(self._states, self._actions, self.discount, **self._told())

    def step(self, action: Any) -> Step:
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
        return self.state, reward, *self._flags(), {"regret": weight * gap}

    def metrics(self) -> dict[str, float]:
        """The discounted return."""
        return {"return": self._return}

    def path(self) -> list[int]:
        """The states of the episode so far, if it is being rendered."""
        return [state for state, _ in self.history] + [self.state]

    def _walk(self) -> Walk:
        return Walk.of(self.instance, self.horizon)

    def _start(self) -> int:
        if self._solved is not self.instance:
            self.walk = self._walk()
            self._move = Bound(self.walk, "move")
            self._solved = self.instance
        self.state = categorical(self._noise, self.instance.start)
        self.history: list[tuple[int, int]] = []  # states and actions, kept only for rendering
        self._return = 0.0
        return self.state
