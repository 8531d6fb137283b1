"""Two agents with kernels as one, so that the compiled loop can play a game of two seats."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from pettingzoo import ParallelEnv

from counterplay.agents.base import Agent, KernelAgent
from counterplay.core.checks import Floats
from counterplay.core.problems import Problem
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.limits import Limit
from counterplay.kernels.methods import Algorithm
from counterplay.play.loops import CompiledLoop, compiled_loop


class TwoSeats(NamedTuple):
    """Two algorithms as one, whose action is the pair of theirs."""

    first: Algorithm
    second: Algorithm
    lead: int  # how many more rounds the second has observed

    @lean_kernel
    def act(self, t: int) -> tuple[int, int]:
        """One action from each."""
        return self.first.act(t), self.second.act(t + self.lead)

    @lean_kernel
    def observe(self, t: int, actions: tuple[int, int], rewards: tuple[Floats]) -> None:
        """Tell each its own reward."""
        self.first.observe(t, actions[0], rewards[0][0])
        self.second.observe(t + self.lead, actions[1], rewards[0][1])


class Paid(NamedTuple):
    """Keeps the `returns` of the two seats."""

    seats: TwoSeats
    returns: Floats

    @lean_kernel
    def act(self, t: int) -> tuple[int, int]:
        """Their actions."""
        return self.seats.act(t)

    @lean_kernel
    def observe(self, t: int, actions: tuple[int, int], rewards: tuple[Floats]) -> None:
        """Add up the rewards, and pass them on."""
        self.returns[0] += rewards[0][0]
        self.returns[1] += rewards[0][1]
        self.seats.observe(t, actions, rewards)


class TwoLimits(NamedTuple):
    """The rewards that both seats take."""

    first: Limit
    second: Limit

    @lean_kernel
    def allows(self, rewards: tuple[Floats]) -> bool:
        """Whether each takes its own."""
        return self.first.allows(rewards[0][0]) and self.second.allows(rewards[0][1])


class _Both(KernelAgent):
    def __init__(self, first: KernelAgent, second: KernelAgent, game: Any, names: list[Hashable]):
        self.first, self.second = first, second
        one, other = (
            agent.watching(game.seat_all_rewards(name)) if agent.full_feedback else agent.algorithm
            for agent, name in zip((first, second), names, strict=True)
        )
        seats = TwoSeats(one, other, second.t - first.t)
        self.algorithm = Paid(seats, np.zeros(2))

    @property
    def t(self) -> int:
        return self.first.t

    @t.setter
    def t(self, rounds: int) -> None:
        self.first.t, self.second.t = rounds, rounds + self.algorithm.seats.lead

    def checked_feedback(self, feedback: Floats) -> tuple[float, float]:
        first, second = feedback.tolist()
        return self.first.checked_feedback(first), self.second.checked_feedback(second)

    def feedback_limit(self) -> TwoLimits:
        return TwoLimits(self.first.feedback_limit(), self.second.feedback_limit())


class Pair(NamedTuple):
    """The compiled loop of an episode, and its two seats."""

    loop: CompiledLoop
    seats: list[Hashable]

    @classmethod
    def seated(
        cls, game: ParallelEnv, players: Mapping[Hashable, tuple[Agent, Problem]]
    ) -> "Pair | None":
        """None unless the compiled loop applies to these agents, each with its seat's problem."""
        seats = list(players)
        loop = compiled_loop(
            game,
            list(players.values()),
            lambda first, second: _Both(first, second, game, seats),
            lambda pair: dict(zip(seats, pair, strict=True)),
        )
        return cls(loop, seats) if loop else None

    def run_until(self, stop: float) -> tuple[int, dict[Hashable, float]]:
        """Play on to that round, or to the end, and give the rounds and the returns so far."""
        self.loop.run_until(int(min(stop, self.loop.env.horizon)))
        returns = self.loop.agent.algorithm.returns.tolist()
        return self.loop.t, dict(zip(self.seats, returns, strict=True))
