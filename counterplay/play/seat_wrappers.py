"""Putting one agent's wrappers on its environment, or on its seat alone."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import gymnasium
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import aec_to_parallel, parallel_to_aec

from counterplay.core import checks
from counterplay.play.problems import SeatView
from counterplay.play.taps import EnvTap
from counterplay.play.wrapped import Recipe


def wrap_view(env: gymnasium.Env, wrappers: Sequence[Recipe]) -> gymnasium.Env:
    """The environment, tapped and wrapped. In a seat, the first wrappers may be a game's."""
    env, left, refusal = EnvTap(env), list(wrappers), ""
    if isinstance(view := env.unwrapped, SeatView):
        game: Any = _LoneSeat(env, view)
        game = bare = parallel_to_aec(game) if isinstance(view.game, AECEnv) else game
        while left:
            try:
                game = left[0].make(game)
            except Exception as error:  # only trying tells a game's wrapper from an environment's
                refusal = f" (as a wrapper of the game: {type(error).__name__}: {error})"
                break
            left.pop(0)
        env = env if game is bare else _ThroughGame(env, game, view.seat)
    for wrapper in left:
        try:
            env = wrapper.make(env)
        except Exception as error:  # a wrapper that does not fit raises almost anything
            cause = f"{type(error).__name__}: {error}{refusal}"
            raise ValueError(f"the wrapper {wrapper.name} cannot be applied: {cause}") from error
        if not isinstance(env, gymnasium.Env):
            raise ValueError(f"{wrapper.name} must give an environment, got {checks.shown(env)}")
    return env


class _LoneSeat(ParallelEnv):
    """A game with all the seats and the spaces of another, in which one seat plays."""

    def __init__(self, env: gymnasium.Env, view: SeatView) -> None:
        self._env, self._game, self._seat = env, view.game, view.seat
        self.possible_agents = list(getattr(view.game, "possible_agents", [view.seat]))
        self.metadata, self.render_mode = dict(getattr(view.game, "metadata", {})), None

    def observation_space(self, agent: Hashable) -> gymnasium.Space:
        is_own = agent == self._seat
        return self._env.observation_space if is_own else self._game.observation_space(agent)

    def action_space(self, agent: Hashable) -> gymnasium.Space:
        return self._env.action_space if agent == self._seat else self._game.action_space(agent)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self.agents = [self._seat]
        return tuple({self._seat: part} for part in self._env.reset(seed=seed, options=options))

    def step(self, actions: Mapping[Hashable, Any]) -> Any:
        outcome = self._env.step(actions[self._seat])
        self.agents = [] if outcome[2] or outcome[3] else self.agents
        return tuple({self._seat: part} for part in outcome)


class _ThroughGame(gymnasium.Wrapper):
    """An environment as the wrappers of its `_LoneSeat` show it."""

    def __init__(self, env: gymnasium.Env, game: AECEnv | ParallelEnv, seat: Hashable) -> None:
        super().__init__(env)
        if not isinstance(game, AECEnv | ParallelEnv):
            raise ValueError(f"a wrapper must give an environment, got {checks.shown(game)}")
        self._game, self._seat = aec_to_parallel(game) if isinstance(game, AECEnv) else game, seat
        self.observation_space = game.observation_space(seat)
        self.action_space = game.action_space(seat)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return tuple(part[self._seat] for part in self._game.reset(seed=seed, options=options))

    def step(self, action: Any) -> Any:
        return tuple(part[self._seat] for part in self._game.step({self._seat: action}))
