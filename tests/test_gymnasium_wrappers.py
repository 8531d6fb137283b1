"""Gymnasium's own wrappers, and libraries that probe for arguments, take every ID."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers

from counterplay import testing

CASES = [case for case in testing.env_cases() if case.api == "gymnasium"]


def flat(wrapper):
    return lambda env: wrapper(wrappers.FlattenObservation(env))


WRAPPERS = [
    wrappers.TimeAwareObservation,
    lambda env: wrappers.TimeAwareObservation(env, flatten=False),
    lambda env: wrappers.FrameStackObservation(env, 2),
    lambda env: wrappers.DelayObservation(env, 0),
    lambda env: wrappers.ClipReward(env, -1, 1),
    lambda env: wrappers.StickyAction(env, 0.5),
    wrappers.FlattenObservation,
    wrappers.RecordEpisodeStatistics,
    wrappers.NormalizeReward,
    wrappers.Autoreset,
    flat(wrappers.NormalizeObservation),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_wrappers_keep_to_their_spaces(case):
    bare = case.make()
    bare.action_space.seed(0)
    for wrapper in WRAPPERS:
        env = wrapper(bare)
        assert env.reset(seed=0)[0] in env.observation_space
        assert env.step(env.action_space.sample())[0] in env.observation_space


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_observed_time_reaches_one_at_the_end(case):
    env = wrappers.TimeAwareObservation(case.make(), flatten=False, normalize_time=True)
    env.reset(seed=0)
    ends = [False]
    while not any(ends):
        observation, _, *ends, _ = env.step(env.action_space.sample())
    assert observation["time"] == 1


def test_a_time_limit_comes_before_the_horizon():
    env = gym.make("counterplay/Bandit-v0", horizon=9, max_episode_steps=4)
    assert (env.spec.max_episode_steps, env.unwrapped.spec.max_episode_steps) == (4, 9)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_an_unknown_argument_is_both_errors_on_one_line(case):
    with pytest.raises(TypeError, match=r"unexpected keyword argument 'frameskip'\)$") as caught:
        gym.make(case.id, frameskip=np.eye(3))
    assert isinstance(caught.value, ValueError)
    assert "\n" not in str(caught.value)
