"""The Python face of a compiled agent that acts step by step in an MDP."""

from typing import NamedTuple, Protocol

import numpy as np

from counterplay.agents.base import KernelAgent, checked_kernels
from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.problems import ControlProblem
from counterplay.kernels.compiling import lean_kernel

Move = tuple[float, float]  # the state reached, and the reward


class TabularAlgorithm(Protocol):
    """The state of a compiled agent in an MDP."""

    def act(self, t: int, state: int) -> int:
        """Choose an action."""

    def observe(self, t: int, state: int, action: int, reward: float, reached: int) -> None:
        """Learn from a transition."""


class Placed(NamedTuple):
    """Tells the `inner` algorithm where it stands."""

    inner: TabularAlgorithm
    state: Integers  # [1]

    @lean_kernel
    def act(self, t: int) -> int:
        """The inner algorithm's action in the present state."""
        return self.inner.act(t, self.state[0])

    @lean_kernel
    def observe(self, t: int, action: int, move: Move) -> None:
        """Pass on the transition, and follow it."""
        self.inner.observe(t, self.state[0], action, move[1], int(move[0]))
        self.state[0] = int(move[0])


class Moves(NamedTuple):
    """The moves to one of so many `states`."""

    states: int

    @lean_kernel
    def allows(self, move: Move) -> bool:
        """Whether it is one."""
        return 0 <= move[0] < self.states


class TabularAgent(KernelAgent):
    """Sees the state, takes an action, and is told the reward and the next state.

    It serves every problem that has numbers of `states` and `actions`. The algorithm's kernels are
    `act(t, state) -> action` and `observe(t, state, action, reward, reached)`.
    """

    problem: ControlProblem

    def __init__(self, problem: ControlProblem, inner: TabularAlgorithm) -> None:
        super().__init__(problem, Placed(checked_kernels(inner), np.full(1, -1)))

    def act(self, observation: object = None) -> int:
        """The action in a state."""
        self.begin(observation)
        return self._act.call(self.t)

    def observe(self, action: int, reward: float | None, observation: object = None) -> None:
        """Learn from a step out of the state last seen."""
        if self.algorithm.state[0] < 0:
            raise ValueError("the first state is unknown: call act() before observe()")
        action = checks.index("action", action, self.problem.actions)
        self._observe.call(self.t, action, self.checked_feedback((observation, reward)))
        self.t += 1

    def begin(self, observation: object) -> None:
        """Stand in a state."""
        self.algorithm.state[0] = checks.index("observation", observation, self.problem.states)

    def checked_feedback(self, feedback: tuple[object, object]) -> Move:
        """The state reached, and the reward."""
        reached = checks.index("observation", feedback[0], self.problem.states)
        return float(reached), checks.number("reward", feedback[1])

    def feedback_limit(self) -> Moves:
        """A move to one of the problem's states."""
        return Moves(self.problem.states)
