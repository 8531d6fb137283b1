"""Simulators with a fixed horizon, and policies valued by rollouts in them."""

import copy
import math
from collections.abc import Callable
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from counterplay.agents.airl.interfaces import MAX_STEPS, Environment, Episode, Reward, Visits
from counterplay.core import checks
from counterplay.core.mdp import MDP
from counterplay.core.policies import Policy, PolicyLike, is_model
from counterplay.core.spaces import check_simulator_spaces, time_limit
from counterplay.core.streams import Purpose, kernel_stream, stream
from counterplay.core.transitions import Rows, next_state
from counterplay.kernels.draws import categorical


def build(environment: Environment) -> gymnasium.Env:
    """A new simulator."""
    env = _ModelEnv(environment) if isinstance(environment, MDP) else environment()
    if not isinstance(env, gymnasium.Env):
        raise ValueError(f"a factory must return a Gymnasium environment, got {checks.shown(env)}")
    check_simulator_spaces(env)
    return env


class FixedHorizon(gymnasium.Wrapper):
    """Episodes of exactly `horizon` steps, which pay `reward` of the state left, or else nothing.

    A state in which the environment terminates is kept for the remaining steps, since the length
    of an episode would otherwise be a reward of its own.

    Attributes:
        episode: The observations and the actions of the last whole episode.
    """

    episode: Episode

    def __init__(self, env: gymnasium.Env, horizon: int, reward: Reward | None = None) -> None:
        super().__init__(env)
        self._horizon, self._reward = horizon, reward

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, _ = self.env.reset(seed=seed, options=options)
        self._seen, self._absorbed = [copy.copy(observation)], False
        self._taken: list[ArrayLike] = []
        return observation, {}

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, cut = self._seen[-1], False
        paid = float(self._reward(np.array([observation]))[0]) if self._reward else 0.0
        self._taken.append(copy.copy(action))
        if not self._absorbed:
            observation, _, self._absorbed, cut, _ = self.env.step(action)
        self._seen.append(copy.copy(observation))
        if last := len(self._taken) == self._horizon:
            self.episode = np.array(self._seen), np.array(self._taken)
        elif cut and not self._absorbed:
            raise past_time_limit(len(self._taken), self._horizon)
        return observation, paid, False, last, {}


def past_time_limit(limit: int, horizon: int, name: str = "horizon") -> ValueError:
    """The error for an episode that was cut short."""
    return ValueError(
        f"{name} must be within the environment's time limit of {limit}, got {horizon}"
    )


def record(
    environment: Environment,
    policy: PolicyLike,
    horizon: int,
    episodes: int,
    seed: int | None = None,
) -> list[Episode]:
    """Episodes of `horizon` steps, each as `(observations, actions)`, with the last observation.

    Args:
        policy: A function from an observation to an action, or a model with SB3's `predict`.
    """
    horizon = checks.integer("horizon", horizon, 1, MAX_STEPS)
    episodes = checks.integer("episodes", episodes, 1, MAX_STEPS // horizon)
    if not (callable(policy) or is_model(policy)):
        raise ValueError(f"policy must be a function or have predict, got {checks.shown(policy)}")
    found = []
    with closing(FixedHorizon(build(environment), horizon)) as env:
        for own_seed in stream(seed, Purpose.NOISE).integers(2**31, size=episodes).tolist():
            observation, _ = env.reset(seed=own_seed)
            choose = Policy(policy)
            for _ in range(horizon):
                observation, *_ = env.step(np.asarray(choose(observation))[()])
            found.append(env.episode)
    return found


class Trainer:
    """Any method of policy optimisation, for Algorithm 8.

    Args:
        train: `(env, seed) -> policy`, as `record` takes it. `env` pays the reward to optimise.
        horizon: The steps of an episode: by default until γᵗ is 0.01, or the time limit.
        episodes: The rollouts that value a policy. All policies meet the same seeds.
    """

    def __init__(
        self,
        train: Callable[[gymnasium.Env, int], PolicyLike],
        horizon: int | None = None,
        episodes: int = 16,
    ) -> None:
        self._train = train
        self.horizon = None if horizon is None else checks.integer("horizon", horizon, 1, MAX_STEPS)
        self.episodes = checks.integer("episodes", episodes, 1, 10_000)
        steps, given = (
            (self.horizon or 1) * self.episodes,
            {"horizon": horizon, "episodes": episodes},
        )
        checks.at_most("horizon × episodes", steps, MAX_STEPS, **given)

    def visits(
        self, environment: Environment, rewards: list[Reward], discount: float, seed: int
    ) -> list[Visits]:
        """Train a policy on each reward, and roll it out."""
        horizon, found = self.horizon or default_horizon(environment, discount, self.episodes), []
        for reward in rewards:
            with closing(FixedHorizon(build(environment), horizon, reward)) as env:
                policy = self._train(env, seed)
                episodes = record(environment, policy, horizon, self.episodes, seed)
            found.append(discounted(episodes, discount))
        return found


def default_horizon(environment: Environment, discount: float, episodes: int) -> int:
    """The steps until γᵗ is 0.01, or the environment's time limit if that comes first."""
    with closing(build(environment)) as env:
        limit = time_limit(env)
    steps = min(filter(None, [math.ceil(math.log(0.01) / math.log(max(discount, 0.01))), limit]))
    given = {"discount": discount, "episodes": episodes}
    checks.at_most("the default horizon × episodes", steps * episodes, MAX_STEPS, **given)
    return steps


def discounted(episodes: list[Episode], discount: float) -> Visits:
    """The visits of episodes of one length."""
    weights = discount ** np.arange(len(episodes[0][1])) / len(episodes)
    observations = np.concatenate([seen[:-1] for seen, _ in episodes])
    return Visits(observations, np.tile(weights, len(episodes)))


class _ModelEnv(gymnasium.Env):
    """The transitions of an MDP as a simulator."""

    def __init__(self, mdp: MDP) -> None:
        self._mdp, self._rows = mdp, Rows.of(mdp.transitions)
        self.observation_space = spaces.Discrete(mdp.states)
        self.action_space = spaces.Discrete(mdp.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._rng = kernel_stream(self.np_random)
        self._state = categorical(self._rng, self._mdp.start)
        return self._state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        row = self._state * self._mdp.actions + checks.index("action", action, self._mdp.actions)
        self._state = int(next_state(self._rows, row, self._rng))
        return self._state, 0.0, False, False, {}
