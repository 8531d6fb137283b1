"""An agent's own wrappers, which no other player of the environment or the game meets.

A wrapper passes an action down and waits for the outcome, but an agent returns its action and is
told the outcome later. So each step of the wrappers runs in a greenlet, which pauses at the bottom.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from greenlet import getcurrent, greenlet

from counterplay.agents.base import Agent
from counterplay.agents.masks import MASK
from counterplay.core.streams import Purpose, stream
from counterplay.envs.base import Env
from counterplay.play.loops import SteppedLoop
from counterplay.play.problems import problem_of
from counterplay.play.seat_wrappers import wrap_view
from counterplay.play.wrapped import Recipe


class Relay(gymnasium.Wrapper):
    """Looks like an environment or a seat to wrappers, but shows only what the agent is told.

    Attributes:
        top: It, under the wrappers.
        observation, mask: The agent's latest.
    """

    def __init__(self, view: Any, wrappers: Sequence[Recipe], seed: int | None) -> None:
        super().__init__(view if isinstance(view, gymnasium.Env) else _SeatShell(view))
        self._own_random = stream(seed, Purpose.NOISE)
        self.observation = self.mask = None
        self.top = wrap_view(self, wrappers)

    @property
    def np_random(self) -> np.random.Generator:
        """The wrappers' own, so that their draws leave the environment's noise as it is."""
        return self._own_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._own_random = value

    def action_masks(self) -> Any:
        """The legal actions, or None."""
        return self.mask

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Show the episode's first observation."""
        return self.observation, self._info()

    def step(self, action: Any) -> Any:
        """Pause with the action, until the agent is told what followed."""
        if (caller := getcurrent().parent) is None:
            raise ValueError("an agent's own wrapper must not step the environment by itself")
        reward, self.observation = caller.switch([action])
        return self.observation, reward or 0.0, False, False, self._info()

    def close(self) -> None:
        """The environment is not the agent's to close."""

    def _info(self) -> dict[str, Any]:
        return {} if self.mask is None else {MASK: self.mask}


class WrappedAgent:
    """Plays an agent that was built for `relay.top`.

    Attributes:
        action_mask: The legal actions, which the loop that plays it sets.
    """

    action_mask: Any = None

    def __init__(self, agent: Agent, relay: Relay) -> None:
        self.wrapped_agent, self.relay = agent, relay
        self._loop: SteppedLoop | None = None
        self._step: greenlet | None = None
        self._held: list[Any] | None = None  # an action that the wrappers have passed down
        bare = relay.unwrapped
        self._horizon, self._t = bare.horizon if isinstance(bare, Env) else None, 0

    def __getattr__(self, name: str) -> Any:
        # These exist only if the agent has them, which a method cannot express.
        if name in ("recommend", "model", "saved", "deterministic"):
            return getattr(self.wrapped_agent, name)
        if name == "reset" and hasattr(self.wrapped_agent, "reset"):
            return self._reset
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def act(self, observation: object) -> Any:
        """The agent's action, as its wrappers pass it down."""
        self.relay.observation, self.relay.mask = observation, self.action_mask  # type: ignore[assignment]
        while not self._held:
            self._step = greenlet(self._advance)
            self._held = self._step.switch()
        return self._held[0]

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        """Pass the outcome up. A wrapper that repeats actions may pass the next down at once."""
        if self._step is None:
            raise ValueError("call act() before observe()")
        self.relay.mask = self.action_mask
        self._held = self._step.switch((reward, observation))
        self._step = self._step if self._held else None
        self._t += 1
        if self._t == self._horizon:  # the next observation is that of a new episode
            self._reset_wrappers()

    def _advance(self) -> None:
        if self._loop is None:
            top = self.relay.top
            self._loop = SteppedLoop(top, self.wrapped_agent, problem_of(top), *top.reset())
        if self._loop.ended:
            raise ValueError("an agent's own wrapper ended the episode: share that one")
        self._loop.run_until(self._loop.t + 1)

    def _reset(self) -> None:
        self._reset_wrappers()
        self.wrapped_agent.reset()  # type: ignore[attr-defined]

    def _reset_wrappers(self) -> None:
        self._loop = self._step = self._held = None
        self._t = 0


class _SeatShell(gymnasium.Env):
    def __init__(self, seat: Any) -> None:
        self._seat = seat
        self.observation_space, self.action_space = seat.observation_space, seat.action_space

    @property
    def unwrapped(self) -> Any:
        return self._seat
