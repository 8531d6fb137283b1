"""What a game promises beyond any other environment. Each check skips what a game lacks."""

import numpy as np
from pettingzoo.test.state_test import test_parallel_env, test_state, test_state_space

from counterplay.core.problems import Problem
from counterplay.testing.episodes import EnvCase, RandomPlay, require, same
from counterplay.testing.reports import Skipped

_NO_GAME = Skipped("the environment is not a game")


def state_is_in_its_space(case: EnvCase) -> Skipped | None:
    """The parts of PettingZoo's `state_test` for the game's API, and then a whole episode."""
    if case.api == "gymnasium":
        return _NO_GAME
    play = RandomPlay(case)
    if not hasattr(play.env, "state_space"):
        return Skipped("the game has no `state_space`")
    test_state_space(play.env)
    if case.api == "aec":
        test_state(play.env, num_cycles=10)
    else:
        test_parallel_env(play.env)
    play.reset(0)
    for _ in range(300):
        require(play.env.state_space.contains(play.env.state()), "a state must be in its space")
        if not play.steps(1):
            break
    return None


def every_seat_has_a_problem(case: EnvCase) -> Skipped | None:
    """It has the seat's own spaces."""
    if case.api == "gymnasium":
        return _NO_GAME
    play = RandomPlay(case)
    game = play.env.unwrapped
    if not hasattr(game, "seat_problem"):
        return Skipped("the game has no `seat_problem`")
    play.reset(0)
    for seat in game.possible_agents:
        problem = game.seat_problem(seat)
        require(isinstance(problem, Problem), f"{seat} must have a Problem")
        require(
            problem.action_space == game.action_space(seat)
            and problem.observation_space == game.observation_space(seat),
            f"the problem of {seat} must have that seat's spaces",
        )
    return None


def metrics_can_be_read_at_any_time(case: EnvCase) -> Skipped | None:
    """They are finite floats under constant names, and reading them changes nothing."""
    if case.api == "gymnasium":
        return _NO_GAME
    read, unread = RandomPlay(case), RandomPlay(case)
    game = read.env.unwrapped
    if not hasattr(game, "metrics"):
        return Skipped("the game has no metrics")
    read.episode(1)
    shown, rows = [read.reset(0)], [game.metrics()]
    while not read.ended and len(shown) <= 300:
        shown.append(read.step())
        rows.append(game.metrics())
    for row in rows:
        require(row.keys() == rows[0].keys(), "metrics must keep their names")
        for name, value in row.items():
            require(type(value) is float and np.isfinite(value), f"{name} must be a finite float")
    if getattr(game, "headline", ""):
        require(game.headline in rows[0], "the headline must be one of the metrics")
    require(same(shown, unread.episode(0)), "reading the metrics must not change the episode")
    require(
        same(rows[-1], unread.env.unwrapped.metrics()),
        "metrics must depend on neither earlier readings nor earlier episodes",
    )
    return None if rows[0] else Skipped("the game has no metrics")
