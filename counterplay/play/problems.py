"""What an agent is told of any Gymnasium environment or seat, ours or not."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import gymnasium
from pettingzoo import AECEnv, ParallelEnv

from counterplay.core.problems import Problem, SpacesProblem
from counterplay.core.spaces import time_limit
from counterplay.envs.base import Env, Episodic
from counterplay.envs.networks import NetworkView

# The horizon of an environment that states none. An episode that reaches it is an error.
UNLIMITED = 1_000_000
SPACES = ("observation_space", "action_space")


class SeatView:
    """The base of what stands for one seat of a game."""

    game: Any
    seat: Hashable


def states_problem(env: Any) -> bool:
    """Whether an environment, a game or a seat says what its agents may know."""
    bare = env.unwrapped
    if (game := _game_of(bare)) is not None:
        return callable(getattr(game.unwrapped, "seat_problem", None))
    try:
        return isinstance(bare, Episodic) or isinstance(getattr(bare, "problem", None), Problem)
    except gymnasium.error.ResetNeeded:
        return True
    except Exception:  # a foreign property of that name
        return False


def stated_problem(env: Any) -> Problem:
    """The problem of one that `states_problem`, with the spaces beneath all wrappers."""
    bare = env.unwrapped
    if (game := _game_of(bare)) is not None:
        return game.unwrapped.seat_problem(bare.seat)
    return bare.problem


def problem_of(env: Any) -> Problem:
    """The environment's own problem with the spaces of its wrappers, or else its spaces alone."""
    spaces = {name: getattr(env, name) for name in SPACES}
    if states_problem(env):
        return (
            replace(stated_problem(env), **spaces) if changed_spaces(env) else stated_problem(env)
        )
    cycles = getattr(getattr(_game_of(env.unwrapped), "unwrapped", None), "max_cycles", None)
    limit = time_limit(env) or (cycles if type(cycles) is int and cycles > 0 else UNLIMITED)
    return SpacesProblem(horizon=limit, **spaces)


def hides_reward(env: Any) -> bool:
    """Whether an environment or a seat states a problem that keeps the reward from its agent."""
    return states_problem(env) and stated_problem(env).reward_hidden


def changed_spaces(env: Any) -> list[str]:
    """The names of the spaces that wrappers have changed."""
    bare = env.unwrapped
    game = _game_of(bare)
    own = (getattr(game.unwrapped, n)(bare.seat) if game else getattr(bare, n) for n in SPACES)
    return [
        name for name, space in zip(SPACES, own, strict=True) if differ(space, getattr(env, name))
    ]


def needed_view(env: Any) -> NetworkView | None:
    """How a network should see `env`, if that redraws an instance which no observation shows.

    Where a wrapper has changed the observation space, the user has chosen how. The view's own
    wrapper is for the problem's own actions.
    """
    bare = env.unwrapped
    if not isinstance(bare, Env) or bare.network_view is None or bare.source.fixed is not None:
        return None
    if "observation_space" in (changed := changed_spaces(env)):
        return None
    return bare.network_view._replace(wrapper=None) if changed else bare.network_view


def differ(one: gymnasium.Space, other: gymnasium.Space) -> bool:
    """Whether two spaces differ. Comparing large ones is slow, and most are the same object."""
    return one is not other and one != other


def has_full_feedback(agent: object) -> bool:
    """Whether an agent, or its class, is to be shown what every action would have paid."""
    return getattr(agent, "full_feedback", False) is True


def offers_full_feedback(env: Any) -> bool:
    """Whether an environment, or a seat of a game, has `all_rewards`."""
    if (game := _game_of(env.unwrapped)) is not None:
        return hasattr(game.unwrapped, "seat_all_rewards")
    return "all_rewards" in dir(env.unwrapped)


def all_rewards(env: Any) -> Any:
    """What every action would have paid in the latest step."""
    bare = env.unwrapped
    game = _game_of(bare)
    return (game.unwrapped.seat_all_rewards(bare.seat) if game else bare.all_rewards).copy()


def _game_of(bare: Any) -> Any:
    if isinstance(bare, AECEnv | ParallelEnv):
        return bare
    return bare.game if isinstance(bare, SeatView) else None
