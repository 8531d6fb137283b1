"""Vector environments that draw the next instances of all copies at once."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st

from counterplay.envs.bandits.stochastic import ArmSource, BanditMetaEnv
from counterplay.envs.vector.env import CompiledVectorEnv
from counterplay.kernels.seeding import first_words
from counterplay.testing import EnvCase
from counterplay.testing.vectors import vector_version_agrees

pytestmark = pytest.mark.slow


@given(st.integers(0, 2**32) | st.integers(0, 2**64 - 1))
def test_the_seeding_kernel_is_numpys(seed):
    words = np.zeros((1, 9), np.uint64)
    first_words(np.array([seed], np.uint64), words)
    assert (words == np.random.default_rng(seed).integers(2**64, size=9, dtype=np.uint64)).all()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("BanditMeta", {"distribution": "gaussian"}),
        ("BanditMeta", {"instance_seed": 1}),
        ("DuelingBanditMeta", {"regret": "von-neumann"}),
        ("DuelingBanditMeta", {"regret": "borda", "arms": 5}),
        ("ClickBanditMeta", {"click_rates": [0.2, 0.5, 0.9]}),
        ("ClickBanditMeta", {"utility": "product"}),
        ("FiniteMDPSet", {"mdps": 3, "prior": [0.7, 0, 0.3], "discount": 0.5}),
        ("FiniteMDPSet", {"mdps": 5000, "states": 2}),
    ],
)
def test_it_equals_the_scalar_one_under_any_arguments(name, arguments):
    vector_version_agrees(EnvCase(f"counterplay/{name}-v0", arguments=arguments))


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("BanditMeta", "means"),
        ("DuelingBanditMeta", "matrices"),
        ("ClickBanditMeta", "click_rates"),
        ("FiniteMDPSet", "transitions"),
    ],
)
def test_a_copy_tells_its_redrawn_instance_and_takes_no_reset(name, field):
    envs, env = (
        gym.make_vec(f"counterplay/{name}-v0", 2, horizon=1),
        gym.make(f"counterplay/{name}-v0"),
    )
    envs.drawn = {}
    envs.reset(seed=0)
    envs.env.reset = None
    for _ in range(2):
        envs.step(envs.action_space.sample())
    env.reset(seed=1)
    env.reset()
    told, true = (getattr(each, field) for each in (envs.episode(1)["instance"], env.instance))
    assert abs(told - true).max() < 1e-15


def test_a_users_own_draw_is_not_passed_over():
    class Sure(ArmSource):
        def draw(self, rng):
            return type(super().draw(rng))(np.ones(self.arms))

    class SureEnv(BanditMetaEnv):
        source_type = Sure

    envs = CompiledVectorEnv(SureEnv(horizon=1), 20, AutoresetMode.SAME_STEP, None)
    envs.reset(seed=0)
    assert all(envs.step(np.zeros(20, int))[1].all() for _ in range(3))
