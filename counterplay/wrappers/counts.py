"""Transition counts in the observation, so that a memoryless policy can adapt."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from counterplay.core import checks
from counterplay.core.minimax.dirichlet.history import History
from counterplay.core.problems import MAX_HORIZON, Problem
from counterplay.wrappers.trained import TrainedAgent


class TransitionCounts(gymnasium.Wrapper, RecordConstructorArgs):
    """Observe the episode's sufficient statistics in any environment with `Discrete` spaces.

    The flat `Box` holds the one-hot state, the share of the horizon T gone, a block for each
    (s, a), and a copy of the present state's blocks. With n = n(s, a), a block holds
    √S (n(s, a, s') − n / S) / (n + 1) for each s', and then ln(1 + n) / ln(1 + T). The time is in
    view, so a truncation at the horizon also terminates.

    Args:
        rewards: End each (s, a) block with the sum of its rewards over n + 1.
        horizon: T. By default the environment's time limit, or its `horizon`.
    """

    def __init__(self, env: gymnasium.Env, rewards: bool = False, horizon: int | None = None):
        RecordConstructorArgs.__init__(self, rewards=rewards, horizon=horizon)
        gymnasium.Wrapper.__init__(self, env)
        self._history = _history(env, _horizon(env) if horizon is None else horizon, rewards)
        self.observation_space = _space(self._history)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        """Start an episode with no counts."""
        state, info = self.env.reset(seed=seed, options=options)
        self._history.clear()
        return self._history.see(state), info

    def step(self, action: Any) -> Any:
        """Take an action, and count its transition."""
        state, reward, terminated, truncated, info = self.env.step(action)
        history = self._history
        history.add(action, reward, state)
        terminated = terminated or (truncated and history.t >= history.tally.horizon)
        return history.see(state), reward, terminated, truncated, info


class CountingAgent:
    """Plays a model trained through `TransitionCounts` in the environment without that wrapper.

    `functools.partial(CountingAgent, model)` is a factory that `evaluate` accepts. The model's
    actions are its deterministic ones, and `rewards` and `horizon` are the wrapper's arguments.
    """

    def __init__(
        self,
        model: Any,
        problem: Problem,
        seed: int | None = None,
        *,
        rewards: bool = False,
        horizon: int | None = None,
    ) -> None:
        self.history = _history(problem, problem.horizon if horizon is None else horizon, rewards)
        self.trained = TrainedAgent(model, _space(self.history), problem.action_space)

    def act(self, observation: Any) -> int:
        """The model's action for the counts so far."""
        return int(self.trained.act(self.history.see(observation)))

    def observe(self, action: Any, reward: float | None, observation: Any) -> None:
        """Count the transition."""
        self.history.add(action, reward, observation)

    def reset(self) -> None:
        """Forget the episode."""
        self.history.clear()
        self.trained.reset()


def _horizon(env: gymnasium.Env) -> int:
    limits = getattr(env.spec, "max_episode_steps", None), getattr(env.unwrapped, "horizon", None)
    known = [limit for limit in limits if limit is not None]
    if not known:
        raise ValueError("horizon must be given, because env has no horizon and no time limit")
    return min(known)


def _history(owner: Any, horizon: int, rewards: bool) -> History:
    sizes = []
    for name in "observation_space", "action_space":
        space = getattr(owner, name)
        if not isinstance(space, spaces.Discrete) or space.start != 0:
            raise ValueError(f"{name} must be Discrete and start at 0, got {checks.shown(space)}")
        sizes.append(int(space.n))
    horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)
    return History(sizes[0], sizes[1], horizon, checks.flag("rewards", rewards))


def _space(history: History) -> spaces.Box:
    states = history.states
    high = np.full_like(history.tally.features[0], np.sqrt(states))
    low = np.full_like(high, -1)
    if history.rewards:
        means = slice(2 * states + 2, None, states + 2)
        low[means], high[means] = -np.inf, np.inf
    return spaces.Box(low, high)
