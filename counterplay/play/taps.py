"""The layer beneath all wrappers, where scores are taken and where the truth stops.

Above a tap, a reward that the problem hides is 0, and the info of an environment that states a
problem holds nothing but the action mask. So no wrapper can pass either to an agent.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import gymnasium
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from counterplay.agents.masks import MASK
from counterplay.play.layers import layers, link
from counterplay.play.problems import hides_reward, states_problem


class Tap:
    """What the taps of environments and games share. A single agent's seat is None.

    Attributes:
        env: What it taps.
        is_guarded: Whether that states a problem, and so has a truth to keep from agents.
        returns: What each seat has been paid since `clear`.
        is_on_top: Whether no wrapper lies above it, so that it has nobody to hide anything from.
        forced: For a seat, the action to take in place of the next one that the wrappers pass down.
        replaced: For a seat, the wrappers' actions since it last had one forced.
    """

    env: Any
    is_on_top = False

    def _install(self) -> None:
        self.is_guarded = states_problem(self.env)
        self._hides: dict[Hashable, bool] = {}
        self.clear()

    def clear(self) -> None:
        """Before an episode. Wrappers may reset more than once, so `reset` does not do this."""
        self.returns: dict[Hashable, float] = defaultdict(float)
        self.forced: dict[Hashable, object] = {}
        self.replaced: dict[Hashable, list[object]] = {}
        self._unreported: dict[Hashable, float] = defaultdict(float)
        self._observations: Mapping[Hashable, object] = {}
        self._infos: Mapping[Hashable, dict[str, Any]] = {}

    def true_observation(self, seat: Hashable) -> Any:
        """The seat's latest observation, as no wrapper has changed it."""
        return self._observations.get(seat)

    def true_info(self, seat: Hashable) -> dict[str, Any]:
        """The same for its info."""
        return self._infos.get(seat, {})

    def take_reward(self, seat: Hashable) -> float:
        """What the seat has been paid since this was last asked."""
        return self._unreported.pop(seat, 0.0)

    def hides(self, seat: Hashable) -> bool:
        """Whether the seat's problem hides its reward."""
        if seat not in self._hides:
            self._hides[seat] = self.is_guarded and self._is_hidden(seat)
        return self._hides[seat]

    def _is_hidden(self, seat: Hashable) -> bool:
        return self.env.unwrapped.seat_problem(seat).reward_hidden

    def _pay(self, seat: Hashable, reward: Any) -> None:
        self.returns[seat] += float(reward)
        self._unreported[seat] += float(reward)

    def _action(self, seat: Hashable, passed: object) -> object:
        if seat in self.replaced:
            self.replaced[seat].append(passed)
        return self.forced.pop(seat, passed)

    def _public_rewards(self, rewards: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        return {seat: 0.0 if self.hides(seat) else reward for seat, reward in rewards.items()}

    def _public(self, info: dict[str, Any]) -> dict[str, Any]:
        return ({MASK: info[MASK]} if MASK in info else {}) if self.is_guarded else info

    def _public_infos(self, infos: Mapping[Hashable, dict[str, Any]]) -> dict[Hashable, Any]:
        return {seat: self._public(info) for seat, info in infos.items()}


class EnvTap(Tap, gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """The tap of a Gymnasium environment."""

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        self._install()

    def clear(self) -> None:
        """Before an episode."""
        super().clear()
        self._regret = 0.0

    def take_regret(self) -> float:
        """The regret of the steps since this was last asked."""
        regret, self._regret = self._regret, 0.0
        return regret

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Start an episode."""
        observation, info = self.env.reset(seed=seed, options=options)
        self.begin(observation, info)
        return observation, self._public(info)

    def begin(self, observation: object, info: dict[str, Any]) -> None:
        """Note what a reset gave."""
        self._observations, self._infos = {None: observation}, {None: info}

    def step(self, action: Any) -> Any:
        """Take an action, and add up its reward and its regret."""
        observation, reward, terminated, truncated, info = self.env.step(self._action(None, action))
        self.begin(observation, info)
        self._pay(None, reward)
        self._regret += info.get("regret", 0.0) if self.is_guarded else 0.0
        shown = 0.0 if self.hides(None) else reward
        return observation, shown, terminated, truncated, self._public(info)

    def _is_hidden(self, seat: Hashable) -> bool:
        return hides_reward(self.env)


class RoundTap(Tap, BaseParallelWrapper):
    """The tap of a parallel game."""

    def __init__(self, env: ParallelEnv) -> None:
        BaseParallelWrapper.__init__(self, env)
        self._install()

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Start an episode."""
        self._observations, self._infos = self.env.reset(seed=seed, options=options)
        return dict(self._observations), self._public_infos(self._infos)

    def step(self, actions: Mapping[Hashable, Any]) -> Any:
        """Play a round, and add up its rewards."""
        if self.replaced:
            actions = {seat: self._action(seat, action) for seat, action in actions.items()}
        outcome = self.env.step(actions)
        self._observations, rewards, terminated, truncated, self._infos = outcome
        for seat, reward in rewards.items():
            self._pay(seat, reward)
        if self.is_on_top:
            return outcome
        shown, infos = self._public_rewards(rewards), self._public_infos(self._infos)
        return dict(self._observations), shown, terminated, truncated, infos


class TurnTap(Tap, BaseWrapper):
    """The tap of an AEC game. The step that removes a finished seat pays nothing.

    Some games pay the last rewards again in that step, as Shimmy's OpenSpiel games do.
    """

    def __init__(self, env: AECEnv) -> None:
        BaseWrapper.__init__(self, env)
        self._install()
        self._counted: dict[Hashable, float] = {}  # of each seat's cumulative reward

    @property
    def rewards(self) -> dict[Hashable, Any]:
        """Those of the latest step."""
        return self._public_rewards(self.env.rewards)

    @property
    def _cumulative_rewards(self) -> dict[Hashable, Any]:
        return self._public_rewards(self.env._cumulative_rewards)

    @property
    def infos(self) -> dict[Hashable, Any]:
        """Each seat's info."""
        return self._public_infos(self.env.infos)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode."""
        self.env.reset(seed=seed, options=options)
        self._counted = {}

    def last(self, observe: bool = True) -> Any:
        """What the selected seat is shown."""
        if self.is_on_top:
            return self.env.last(observe)
        seat, (observation, reward, *flags, info) = self.agent_selection, self.env.last(observe)
        return observation, 0.0 if self.hides(seat) else reward, *flags, self._public(info)

    def step(self, action: Any) -> None:
        """Play a turn, and add up what the seat has been paid since its last."""
        game, seat = self.env, self.env.agent_selection
        if game.terminations[seat] or game.truncations[seat]:
            for each in game._cumulative_rewards:
                self._count(each)
            game.step(action)
            self._counted = dict(game._cumulative_rewards)
        else:
            self._count(seat)
            game.step(self._action(seat, action))
            self._counted[seat] = 0.0
            _take_back_repeated_rewards(game.unwrapped)

    def true_observation(self, seat: Hashable) -> Any:
        """The seat's latest observation, as no wrapper has changed it."""
        return self.env.observe(seat)

    def true_info(self, seat: Hashable) -> dict[str, Any]:
        """The same for its info."""
        return self.env.infos.get(seat, {})

    def take_reward(self, seat: Hashable) -> float:
        """What the seat has been paid since this was last asked."""
        self._count(seat)
        return super().take_reward(seat)

    def _count(self, seat: Hashable) -> None:
        counted = self._counted.get(seat, 0.0)
        if (total := self.env._cumulative_rewards.get(seat, counted)) != counted:
            self._pay(seat, total - counted)
            self._counted[seat] = total


def _take_back_repeated_rewards(game: Any) -> None:
    """Shimmy pays the last round's rewards again for each simultaneous move that it only stores."""
    if getattr(game, "simultaneous_actions", None) and hasattr(game, "game_state"):
        for seat, reward in game.rewards.items():
            game._cumulative_rewards[seat] -= reward
        game.rewards = dict.fromkeys(game.rewards, 0.0)


def tap_for(env: Any) -> Any:
    """A new tap on an environment or a game."""
    if isinstance(env, gymnasium.Env):
        return EnvTap(env)
    return TurnTap(env) if isinstance(env, AECEnv) else RoundTap(env)


def taps_in(env: Any) -> list[Any]:
    """The taps among its wrappers, outermost first."""
    return [layer for layer in layers(env) if isinstance(layer, Tap)]


class Tapped:
    """An environment or a game with a tap in it, which it has only within a `with` statement.

    The tap lies beneath every wrapper of one that states a problem. The wrappers of any other are
    part of its task, so there the tap lies on top.

    Attributes:
        top: What agents play.
    """

    def __init__(self, env: Any) -> None:
        self.top, self._holder = env, None
        if existing := taps_in(env):
            self.tap = existing[0]
        elif not states_problem(env) or env is env.unwrapped:
            self.top = self.tap = tap_for(env)
        else:
            self._holder, self.tap = layers(env)[-2], tap_for(env.unwrapped)
            if (name := link(self._holder)) is None:
                raise ValueError(
                    f"the wrapper {type(self._holder).__name__} must keep what it wraps in its "
                    "attribute env, so that scores can be taken beneath it"
                )
            self._name = name

    @contextmanager
    def inserted(self) -> Iterator[Any]:
        """Give `top`. Afterwards the user's wrappers are as they were."""
        if self._holder is None:
            yield self.top
            return
        before, vars(self._holder)[self._name] = vars(self._holder)[self._name], self.tap
        try:
            yield self.top
        finally:
            vars(self._holder)[self._name] = before
