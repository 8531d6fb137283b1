"""What every environment promises."""

import copy
import importlib.util
import pickle
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import pettingzoo.test
from gymnasium.error import ResetNeeded
from gymnasium.utils import env_checker

from counterplay import registry
from counterplay.testing.episodes import EnvCase, RandomPlay, require, same
from counterplay.testing.games import (
    every_seat_has_a_problem,
    metrics_can_be_read_at_any_time,
    state_is_in_its_space,
)
from counterplay.testing.infos import info_keeps_its_keys, reports_floats
from counterplay.testing.levels import levels_are_the_seeds_instances, vector_levels_agree
from counterplay.testing.reports import CheckReport, Skipped, run_checks
from counterplay.testing.sampling import steps_follow_the_model
from counterplay.testing.vectors import vector_version_agrees


def passes_the_libraries_checks(case: EnvCase) -> Skipped | None:
    """Gymnasium's and Stable-Baselines3's `check_env`, or PettingZoo's API and seed tests."""
    if case.api == "aec":
        pettingzoo.test.api_test(case.make(), num_cycles=100)
        pettingzoo.test.seed_test(case.make, num_cycles=100)
    elif case.api == "parallel":
        pettingzoo.test.parallel_api_test(case.make(), num_cycles=100)
        pettingzoo.test.parallel_seed_test(case.make, num_cycles=100)
    else:
        env_checker.check_env(case.make().unwrapped, skip_render_check=True)
        if not importlib.util.find_spec("stable_baselines3"):
            return Skipped("Gymnasium's check passed, but Stable-Baselines3 is not installed")
        from stable_baselines3.common.env_checker import check_env

        check_env(case.make())
    return None


def seeds_decide_the_episode(case: EnvCase) -> None:
    """Equal seeds agree, 0 too. Different ones differ, unless the case is deterministic."""
    episodes = [RandomPlay(case).episode(seed) for seed in (0, 1, 2)]
    for seed in (0, 1):
        require(same(episodes[seed], RandomPlay(case).episode(seed)), f"seed {seed} must repeat")
    agree = all(same(episodes[0], other) for other in episodes[1:])
    require(
        agree == case.deterministic, f"seeds must {'agree' if case.deterministic else 'differ'}"
    )


def resets_like_new(case: EnvCase) -> None:
    """A used environment, stopped midway or at the end, resets like a fresh one."""
    used, fresh = RandomPlay(case), RandomPlay(case).episode(3)
    for limit in (2, 300):
        used.reset(4)
        used.steps(limit)
        require(same(used.episode(3), fresh), "a used environment must reset like a fresh one")


def returned_data_is_the_callers(case: EnvCase) -> None:
    """What was returned never changes later, and changing it does not reach the environment."""
    play, vandal = RandomPlay(case), RandomPlay(case)
    returned = [play.reset(0)]
    copies = copy.deepcopy(returned)
    _overwrite(vandal.reset(0))
    while not play.ended and len(returned) < 100:
        returned.append(play.step())
        copies.append(copy.deepcopy(returned[-1]))
        shown = vandal.step()
        require(same(shown, copies[-1]), "changing returned data must not affect the environment")
        _overwrite(shown)
    play.episode(1)
    require(same(returned, copies), "returned data must never change later")


def copies_continue_identically(case: EnvCase) -> Skipped | None:
    """A copy or a pickle made mid-episode goes on as the original does, past a reset too."""
    play = RandomPlay(case)
    before_copy = min(2, len(play.episode(0)[1:]) - 1)
    play.reset(0)
    play.steps(before_copy)
    twins = [copy.deepcopy(play), pickle.loads(pickle.dumps(play))]
    rest = play.steps() + play.episode(None)
    for twin in twins:
        require(same(twin.steps() + twin.episode(None), rest), "a copy must continue identically")
    return None if before_copy else Skipped("the episode has one step, and so no middle", True)


def every_mode_renders(case: EnvCase) -> None:
    """Frames keep their size, ours with even sides, and rendering leaves the episode as it is."""
    modes = case.make().metadata["render_modes"]
    require("rgb_array" in modes, "every environment must render rgb_array")
    plain = RandomPlay(case).episode(0)
    for mode in modes:
        play = RandomPlay(case, render_mode=mode)
        shown, first = [play.reset(0)], play.env.render()
        shown += play.steps(3)
        later = play.env.render()
        if mode == "ansi":
            require(isinstance(first, str) and first and later, "ansi must give text")
        elif mode == "rgb_array":
            require(
                first.dtype == np.uint8 and first.shape[2:] == (3,), "a frame must be RGB bytes"
            )
            require(
                first.shape == later.shape and np.ptp(later), "frames must be pictures of one size"
            )
            ours = any(row.id == case.id for row in registry.ENVIRONMENTS)
            odd = first.shape[0] % 2 or first.shape[1] % 2
            require(not (ours and odd), f"a frame's sides must be even, got {first.shape[:2]}")
        require(
            same(shown + play.steps(len(plain) - len(shown)), plain),
            "rendering must change nothing",
        )


def refuses_misuse(case: EnvCase) -> None:
    """A step before the reset, after the end, or with NaN raises, and the last loses nothing."""
    play = RandomPlay(case)
    expected = play.episode(0)
    play.reset(0)
    action = play.sample()
    _require_error(ResetNeeded, case.make(), action, "a step before reset")
    play.reset(0)
    _require_error(ValueError, play.env, _spoiled(action), "a NaN action")
    require(same(play.steps(), expected[1:]), "a refused action must leave the episode as it was")
    while not play.ended:
        play.step()
    _require_error(ResetNeeded, play.env, action, "a step after the end")


ENV_CHECKS: tuple[Callable[[EnvCase], Skipped | None], ...] = (
    passes_the_libraries_checks,
    seeds_decide_the_episode,
    resets_like_new,
    returned_data_is_the_callers,
    copies_continue_identically,
    steps_follow_the_model,
    every_mode_renders,
    refuses_misuse,
    reports_floats,
    info_keeps_its_keys,
    vector_version_agrees,
    levels_are_the_seeds_instances,
    vector_levels_agree,
    state_is_in_its_space,
    every_seat_has_a_problem,
    metrics_can_be_read_at_any_time,
)


def env_cases() -> list[EnvCase]:
    """A case for every environment of ours."""
    return [EnvCase(row.id, row.api, row.small, row.deterministic) for row in registry.ENVIRONMENTS]


def check_environment(
    env_id: str, api: str = "gymnasium", *, deterministic: bool = False, **arguments: Any
) -> CheckReport:
    """Run every check on a registered environment, made with the given arguments."""
    return run_checks(ENV_CHECKS, EnvCase(registry.full_id(env_id), api, arguments, deterministic))


def _overwrite(data: object) -> None:
    if isinstance(data, np.ndarray):
        data.fill(1)
    elif isinstance(data, dict | list | tuple):
        for part in data.values() if isinstance(data, dict) else data:
            _overwrite(part)


def _spoiled(action: Any) -> object:
    if isinstance(action, dict):
        return {agent: _spoiled(own) for agent, own in action.items()}
    return action * np.nan


def _require_error(
    kind: type[Exception],
    env: gymnasium.Env | pettingzoo.AECEnv | pettingzoo.ParallelEnv,
    action: object,
    misuse: str,
) -> None:
    try:
        env.step(action)
    except kind as error:
        require("\n" not in str(error), f"{misuse} must get a message of one line")
    else:
        raise AssertionError(f"{misuse} must raise {kind.__name__}")
