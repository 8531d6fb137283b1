"""`SB3VecEnv`, held against Stable-Baselines3's own `make_vec_env`."""

import functools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from counterplay import registry
from counterplay.wrappers.vec_env import SB3VecEnv

META = "counterplay/BanditMeta-v0"
NATIVE = [row for row in registry.ENVIRONMENTS if row.vector]


class Nested(gym.Wrapper):
    def reset(self, **arguments):
        return self.env.reset(**arguments)[0], {"start": {"seed": arguments.get("seed")}}

    def step(self, action):
        observation, reward, *ends, info = self.env.step(action)
        return observation, 2 * reward, *ends, info | {"more": {"action": action}, "_own": "text"}


def pair(env_id, mode=None, wrapper=None, **arguments):
    ours = SB3VecEnv(
        env_id, 3, vectorization_mode=mode, wrappers=wrapper and [wrapper], **arguments
    )
    ours.seed(7)
    make = functools.partial(gym.make, env_id, **arguments)
    return ours, make_vec_env(make, 3, seed=7, wrapper_class=wrapper)


def assert_same_steps(ours, theirs, steps):
    np.testing.assert_equal(ours.reset(), theirs.reset())
    theirs.action_space.seed(0)
    episodes = 0
    for _ in range(steps):
        actions = np.array([theirs.action_space.sample() for _ in range(3)])
        found, expected = ours.step(actions), theirs.step(actions)
        for info in (*found[3], *expected[3]):
            episodes += info.get("episode", {}).pop("t", -1) >= 0
        np.testing.assert_equal(list(found[3]), list(expected[3]))
        for part, wanted in zip(found[:3], expected[:3], strict=True):
            np.testing.assert_array_equal(part, wanted, strict=True)
        assert list(ours.reset_infos) == theirs.reset_infos
    assert episodes


@pytest.mark.parametrize("row", NATIVE, ids=lambda row: row.name)
def test_native_copies_equal_sb3s(row):
    ours, theirs = pair(row.id, "vector_entry_point", **dict(row.small) | {"horizon": 6})
    assert_same_steps(ours, theirs, 13)
    assert_same_steps(ours, theirs, 7)  # after a reset in mid-episode
    for name in "horizon", "t", "action_space", "render_mode":
        assert ours.get_attr(name, [2, 0]) == theirs.get_attr(name, [2, 0])


@pytest.mark.parametrize(
    ("env_id", "mode", "wrapper", "arguments"),
    [
        (META, None, None, {"max_episode_steps": 3}),
        (META, "sync", None, {"horizon": 4}),
        (META, None, Nested, {"horizon": 4}),
        ("counterplay/StackelbergGame-v0", None, None, {"horizon": 2, "states": 3}),
        ("CartPole-v1", None, None, {}),
        ("Pendulum-v1", None, Nested, {"max_episode_steps": 5}),
    ],
)
def test_other_copies_equal_sb3s(env_id, mode, wrapper, arguments):
    ours, theirs = pair(env_id, mode, wrapper, **arguments)
    assert_same_steps(ours, theirs, 30)
    for kind in Monitor, Nested, wrappers.TimeLimit:
        assert ours.env_is_wrapped(kind) == theirs.env_is_wrapped(kind)


def test_each_native_copy_has_its_own_instance_and_options():
    ours, theirs = pair(META, horizon=2)
    assert_same_steps(ours, theirs, 3)
    found, expected = ([bandit.means for bandit in e.get_attr("instance")] for e in (ours, theirs))
    np.testing.assert_equal(found, expected)
    assert not np.array_equal(*found[:2])
    ours, theirs = pair("counterplay/FiniteMDPSet-v0", horizon=6)
    for envs in ours, theirs:
        envs.set_options([{"member": 1}, {}, {"member": 0}])
    assert_same_steps(ours, theirs, 13)


def test_what_needs_separate_copies_names_the_sync_mode():
    native, sync = SB3VecEnv(META, 2), SB3VecEnv(META, 2, vectorization_mode="sync")
    for envs in native, sync:
        envs.reset()
        assert (envs.has_attr("metrics"), envs.has_attr("action_masks")) == (True, False)
        with pytest.raises(AttributeError):
            envs.get_attr("num_envs")
    sync.set_attr("note", 5, 0)
    assert sync.get_attr("note", 0) == [5]
    assert len(sync.env_method("metrics", indices=1)) == 1
    for method, *arguments in (
        ("get_attr", "world"),
        ("set_attr", "t", 1),
        ("env_method", "metrics"),
    ):
        with pytest.raises(TypeError, match='vectorization_mode="sync"'):
            getattr(native, method)(*arguments)


@pytest.mark.parametrize(
    ("wrapper", "length"),
    [(wrappers.RecordEpisodeStatistics, 4), (lambda env: wrappers.TimeLimit(env, 2), 2)],
)
def test_a_wrapper_may_record_or_limit_episodes(wrapper, length):
    envs = SB3VecEnv(META, 2, wrappers=[wrapper], horizon=4)
    envs.reset()
    infos = [envs.step(np.zeros(2, int))[3] for _ in range(length)][-1]
    assert [info["episode"]["l"] for info in infos] == [length] * 2


@pytest.mark.filterwarnings("error")
def test_sb3_logs_and_evaluates_episodes():
    ours, theirs = pair(META, horizon=4)
    model = PPO("MlpPolicy", SB3VecEnv(META, 2, horizon=4), n_steps=4, batch_size=8).learn(8)
    assert [episode["l"] for episode in model.ep_info_buffer] == [4, 4]
    assert evaluate_policy(model, ours, 7) == evaluate_policy(model, theirs, 7)


def test_short_ids_render():
    envs = SB3VecEnv("FiniteMDPSet-v0", 2, render_mode="rgb_array")
    envs.reset()
    assert envs.render().shape[2] == 3


@pytest.mark.parametrize(
    ("env_id", "arguments", "message"),
    [
        ("CartPole-v9", {}, "CartPole-v1"),
        (META, {"wrappers": Nested}, "wrappers must be a list"),
        (META, {"wrappers": [Nested], "vectorization_mode": "vector_entry_point"}, "'sync'"),
        (META, {"arm": 3}, "did you mean 'arms'"),
    ],
)
def test_bad_arguments_are_refused(env_id, arguments, message):
    with pytest.raises(ValueError, match=message):
        SB3VecEnv(env_id, 2, **arguments)
