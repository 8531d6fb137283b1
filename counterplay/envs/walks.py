"""One step in a tabular MDP, as a kernel for the stepped, the compiled and the vector loop."""

import functools
import math
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.mdp import MDP
from counterplay.core.solvers import backward_induction
from counterplay.core.transitions import Rows, next_state_and_expectation
from counterplay.envs.vector.adapters import Adapter
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, categorical, uniform

_POWERS = 4096  # of the discount, kept in a table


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
    def move(
        self, rng: KernelStream, state: int, action: int, to_go: int
    ) -> tuple[int, float, float]:
        """Return the next state, the reward, and V* − Q* of the action."""
        row, reward = state * self.rewards.shape[1] + action, self.rewards[state, action]
        to_go = min(to_go, len(self.values) - 1)
        reached, future = next_state_and_expectation(self.rows, row, rng, self.values[to_go - 1])
        action_value = reward + self.discount * future
        if len(self.payoffs):
            reward = self.payoffs[state, reached]
        elif self.coins:
            reward = 1.0 * (uniform(rng) < reward)
        return reached, reward, self.values[to_go, state] - action_value


class Walker(NamedTuple):
    """A `Walk` with its place and its stream."""

    walk: Walk
    powers: Floats
    horizon: int
    state: Integers  # [1]
    rng: KernelStream

    @classmethod
    def of(cls, walk: Walk, horizon: int, state: int, rng: KernelStream) -> "Walker":
        """Stand in a state."""
        return cls(walk, _powers(walk.discount, horizon), horizon, np.array([state]), rng)

    @lean_kernel
    def step(self, t: int, action: int) -> tuple[tuple[float, float], float]:
        """Return the next state and the reward, and the regret."""
        state, reward, gap = self.walk.move(self.rng, self.state[0], action, self.horizon - t)
        self.state[0] = state
        return (float(state), reward), self.weight(t) * gap

    @lean_kernel
    def weight(self, t: int) -> float:
        """γᵗ."""
        return self.powers[t] if t < _POWERS else math.pow(self.walk.discount, float(t))


class PaidWalker(NamedTuple):
    """A `Walker` that keeps its discounted return."""

    walker: Walker
    earned: Floats  # [1]

    @lean_kernel
    def step(self, t: int, action: int) -> tuple[tuple[float, float], float]:
        """As the walker's."""
        move, regret = self.walker.step(t, action)
        self.earned[0] += self.walker.weight(t) * move[1]
        return move, regret


class WalkAdapter(Adapter[Walker]):
    """The feedback is the state and the reward. Copies of a fixed MDP restart in a kernel."""

    model = ("walk", "powers", "horizon")

    def world(self) -> Walker:
        """The environment's walker."""
        return self.env.walker()

    def restart(self, stack: Walker, copies: Integers) -> Integers | None:
        """Draw the first states."""
        mdp = self.env.source.fixed
        return None if mdp is None else self.start(stack, copies, mdp)

    def start(self, stack: Walker, copies: Integers, mdp: MDP) -> Integers:
        """Put copies where this MDP starts."""
        starts = np.flatnonzero(mdp.start)
        _draw_starts(stack.state, stack.rng, copies, starts, mdp.start[starts])
        return stack.state[copies, 0]

    def read(self, stack: Walker, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        return out[1].astype(np.int64), out[2]


@functools.lru_cache(16)
def _powers(discount: float, horizon: int) -> Floats:
    return np.array([discount**t for t in range(min(horizon, _POWERS))])


@lean_kernel
def _draw_starts(
    states: Integers, rngs: KernelStream, copies: Integers, starts: Integers, chances: Floats
) -> None:
    for copy in copies:
        states[copy, 0] = starts[categorical(rngs[copy], chances)]
