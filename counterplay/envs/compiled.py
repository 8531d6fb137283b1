"""Environments whose rounds are a kernel, so that the compiled loop can play them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Space

from counterplay.core import checks
from counterplay.core.spaces import for_kernels, from_kernels, limit_of
from counterplay.envs.base import Env, Instance, Step
from counterplay.envs.multiagent import SimultaneousGame
from counterplay.kernels.compiling import Bound, has_kernel, is_kernel
from counterplay.kernels.fingerprints import is_ours
from counterplay.kernels.limits import Indices, Limit
from counterplay.kernels.methods import World


class WithWorld:
    """What the compiled loop asks of an environment or a game.

    Attributes:
        world: The episode's state: a `NamedTuple` with the kernel `step(t, action)`, which returns
            the feedback and the round's regret.
        calls_python: Whether a step consults a user's function, which no kernel can.
    """

    world: Any
    calls_python = False
    _bound_score: Bound | None = None
    t: int
    step: Callable[..., Any]
    action_space: Any

    def _enter(self, world: World) -> None:
        """Start the episode in this world."""
        self.world, self._step, self._bound_score = world, Bound(world, "step"), None

    def lend_world(self) -> World:
        """The world, for the compiled loop to step."""
        return self.world

    def catch_up(self, world: Any, rounds: int) -> None:
        """Take in the rounds that the compiled loop has played in the world."""
        self.t += rounds

    def action_limit(self) -> Limit:
        """The actions that `step` takes."""
        return limit_of(self.action_space)

    def why_stepped(self) -> str | None:
        """Why the world does not tell all that a step does, or None if it does."""
        if not (is_ours(self.step) and is_ours(type(self).step)):
            return "the environment overrides step() in Python"
        if self.calls_python:
            return "the environment calls a Python function in each step"
        return None if is_kernel(self.lend_world().step) else "the world's step() is no kernel"


class KernelEnv(WithWorld, Env[Instance]):
    """An environment that the compiled loop can play.

    A subclass sets its spaces, writes `problem` and `_render`, and in `_start` passes the episode's
    world to `_enter`. The world's feedback is the reward, which is also shown as the observation.
    Where the problem hides the reward, it is the observation, and the reward is minus the regret.
    A subclass of yours that overrides `step` takes the stepped loop.
    """

    info_keys: tuple[str, ...] | None = ("regret",)

    def step(self, action: Any) -> Step:
        """Play one round of the world."""
        if not self.running:
            raise self.out_of_turn()
        limit, hidden = self._terms
        feedback, regret = self._step.call(self.t, for_kernels("action", action, limit))
        self.t += 1
        reward = float(-regret if hidden else feedback)
        observation = _member(self.observation_space, from_kernels(feedback))
        return observation, reward, *self._flags(), {"regret": float(regret)}

    def score(self, recommendation: Any) -> float:
        """What the world's kernel `score(arm)` gives, if it has one and the problem has `arms`."""
        arms = self._arms
        if not (arms and has_kernel(self.world, "score", "arm")):
            return super().score(recommendation)
        return self._scored(checks.index("the recommended arm", recommendation, arms))

    def _scored(self, *arguments: object) -> float:
        self._bound_score = self._bound_score or Bound(self.world, "score")
        return float(self._bound_score.call(*arguments))

    @cached_property
    def _arms(self) -> int:
        return getattr(self.problem, "arms", 0)

    @cached_property
    def _terms(self) -> tuple[Limit, bool]:
        return self.action_limit(), self.problem.reward_hidden


class KernelGame(WithWorld, SimultaneousGame[Instance]):
    """A parallel game of `Discrete` actions that the compiled loop can play.

    Its world takes a tuple of actions, and gives a tuple of one array, the seats' rewards.
    """

    def catch_up(self, world: Any, rounds: int) -> None:
        """All agents leave at the horizon."""
        super().catch_up(world, rounds)
        if not self.running:
            self.agents = []

    def action_limit(self) -> Limit:
        """One action a seat."""
        return Indices(tuple(int(self.action_space(name).n) for name in self.possible_agents))

    def why_stepped(self) -> str | None:
        """A round is `_round`'s to play."""
        own = None if is_ours(self._round) else "the game overrides _round() in Python"
        return own or super().why_stepped()


def _member(space: Space, value: Any) -> Any:
    return np.array(value, space.dtype).reshape(space.shape) if space.shape else value
