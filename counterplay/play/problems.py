"""What an agent is told of any Gymnasium environment, ours or not."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import gymnasium
from pettingzoo import AECEnv, ParallelEnv

from counterplay.core.problems import Problem, SpacesProblem
from counterplay.core.spaces import time_limit

# The horizon of an environment that states none. An episode that reaches it is an error.
UNLIMITED = 1_000_000


def states_problem(env: object) -> bool:
    """Whether an environment, or a seat, says what its agent may know."""
    bare = getattr(env, "unwrapped", None)
    return hasattr(type(bare), "problem") or isinstance(getattr(bare, "problem", None), Problem)


def problem_of(env: gymnasium.Env) -> Problem:
    """The environment's own problem with the spaces of its wrappers, or else its spaces alone."""
    spaces = {"action_space": env.action_space, "observation_space": env.observation_space}
    if not states_problem(env):
        return SpacesProblem(horizon=time_limit(env) or UNLIMITED, **spaces)
    problem = env.unwrapped.problem  # type: ignore[attr-defined]
    changed = any(getattr(env.unwrapped, name) is not space for name, space in spaces.items())
    return replace(problem, **spaces) if changed else problem


def seat_problem_of(game: AECEnv | ParallelEnv, seat: Hashable) -> Problem:
    """The same for one seat of a game."""
    bare = game.unwrapped
    spaces = {name: getattr(game, name)(seat) for name in ("action_space", "observation_space")}
    if not hasattr(bare, "seat_problem"):
        limit = getattr(bare, "max_cycles", None)
        return SpacesProblem(horizon=limit if isinstance(limit, int) else UNLIMITED, **spaces)
    problem = bare.seat_problem(seat)
    changed = any(getattr(bare, name)(seat) is not space for name, space in spaces.items())
    return replace(problem, **spaces) if changed else problem


def has_full_feedback(agent: object) -> bool:
    """Whether an agent, or its class, is to be shown what every action would have paid."""
    return getattr(agent, "full_feedback", False) is True


def offers_full_feedback(env: Any) -> bool:
    """Whether an environment, or a seat of a game, has `all_rewards`."""
    game = getattr(env.unwrapped, "game", None)
    if isinstance(game, AECEnv | ParallelEnv):
        return hasattr(game.unwrapped, "seat_all_rewards")
    return "all_rewards" in dir(env.unwrapped)


def shown_to(agent: object, observation: object, env: Any, seat: Hashable = None) -> object:
    """What an agent's `observe` is passed after a step of an environment, or of a game."""
    if not has_full_feedback(agent):
        return observation
    bare = env.unwrapped
    return (bare.all_rewards if seat is None else bare.seat_all_rewards(seat)).copy()
