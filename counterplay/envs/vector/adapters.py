"""What a vector environment must know of each family: its world, and how to read its feedback."""

import math
from typing import Any, NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.jit import lean_kernel
from counterplay.core.streams import Words, categorical
from counterplay.envs.bandits.stochastic import BanditEnv
from counterplay.envs.clicks.platform import ClickBanditEnv
from counterplay.envs.dueling.bandit import DuelingBanditEnv
from counterplay.envs.tabular import TabularEnv, Walk

_POWERS = 4096  # of the discount, kept in a table


class Adapter:
    """Reads a stack of an environment's worlds.

    Attributes:
        model: The fields that never change, which copies of a fixed instance share.
    """

    model: tuple[str, ...] = ()

    def __init__(self, env: Any) -> None:
        self.env = env

    def world(self) -> Any:
        """The world of the environment, which has just been reset."""
        return self.env.world

    def restart(self, stack: Any, copies: Integers) -> Any:
        """Reset copies without the environment and return what they show, or else return None."""

    def read(self, stack: Any, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards, from `out[regret or feedback, copy]`."""
        raise NotImplementedError

    def _shown(self, stack: Any, t: Integers, feedback: Floats) -> np.ndarray:
        statistics = getattr(self.env, "statistics", None)
        return statistics(stack, t, feedback) if statistics else feedback.copy()


class Walker(NamedTuple):
    """A `Walk` with its place and its stream."""

    walk: Walk
    powers: Floats
    horizon: int
    state: Integers  # [1]
    rng: Words

    @lean_kernel
    def step(self, t: int, action: int) -> tuple[tuple[float, float], float]:
        """Return the next state and the reward, and the regret."""
        state, reward, gap = self.walk.move(self.rng, self.state[0], action, self.horizon - t)
        self.state[0] = state
        weight = self.powers[t] if t < _POWERS else math.pow(self.walk.discount, float(t))
        return (float(state), reward), weight * gap


class _Tabular(Adapter):
    model = ("walk", "powers", "horizon")

    def __init__(self, env: TabularEnv) -> None:
        super().__init__(env)
        discount = env.discount
        self._powers = np.array([discount**t for t in range(min(env.horizon, _POWERS))])

    def world(self) -> Walker:
        env = self.env
        return Walker(env.walk, self._powers, env.horizon, np.array([env.state]), env.streams[1])

    def restart(self, stack: Walker, copies: Integers) -> Any:
        if (mdp := self.env.source.fixed) is None:
            return None
        starts = np.flatnonzero(mdp.start)
        _draw_starts(stack.state, stack.rng, copies, starts, mdp.start[starts])
        return stack.state[copies, 0]

    def read(self, stack: Any, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        return out[1].astype(np.int64), out[2]


class _Arms(Adapter):
    def read(self, stack: Any, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        return self._shown(stack, t, out[1:2].T), out[1]


class _Duels(Adapter):
    model = ("matrices", "regrets", "ends", "utilities")

    def read(self, stack: Any, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        return self._shown(stack, t, out[1].astype(np.int64)), -out[0]


class _Clicks(Adapter):
    def read(self, stack: Any, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        return self._shown(stack, t, out[1:].T), stack.best - out[0]


_FAMILIES = {
    TabularEnv: _Tabular,
    BanditEnv: _Arms,
    DuelingBanditEnv: _Duels,
    ClickBanditEnv: _Clicks,
}


def adapter_for(env: Any) -> Adapter:
    """The reader for an environment."""
    return next(family(env) for kind, family in _FAMILIES.items() if isinstance(env, kind))


@lean_kernel
def _draw_starts(
    states: Integers, rngs: Words, copies: Integers, starts: Integers, chances: Floats
) -> None:
    for copy in copies:
        states[copy, 0] = starts[categorical(rngs[copy], chances)]
