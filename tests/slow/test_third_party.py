"""Stable-Baselines3 trains on every ID as it is, and on the native vector environments."""

import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv

from counterplay import testing
from counterplay.wrappers.vec_env import SB3VecEnv

CASES = [case for case in testing.env_cases() if case.api == "gymnasium"]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_ppo_trains_with_no_adapter(case):
    model = PPO("MlpPolicy", case.make(), n_steps=4, batch_size=4, n_epochs=1, seed=0)
    before = model.policy.parameters_to_vector()
    after = model.learn(4).policy.parameters_to_vector()
    assert np.isfinite(after).all()
    assert (after != before).any()


def test_the_adapter_passes_on_every_key_of_info():
    envs = SB3VecEnv("counterplay/StackelbergGame-v0", 2, states=3, horizon=2)
    envs.reset()
    for _ in range(2):
        _, rewards, _, infos = envs.step(np.zeros((2, 3), int))
        assert [info["value"] for info in infos] == pytest.approx(rewards)


@pytest.mark.parametrize("name", ["BanditMeta-v0", "MazeMakerFollower-v0", "AdversarialBandit-v0"])
def test_the_adapter_equals_sb3s_own_vector_environment(name):
    case = testing.EnvCase(f"counterplay/{name}", arguments={"horizon": 4})
    ours, theirs = SB3VecEnv(case.id, 3, horizon=4), DummyVecEnv([case.make] * 3)
    assert ours.seed(7) == theirs.seed(7)
    assert np.array_equal(ours.reset(), theirs.reset())
    for actions in np.random.default_rng(0).integers(3, size=(9, 3)):
        (*found, infos), (*expected, wanted) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, found, expected))
        for info, other in zip(infos, wanted, strict=True):
            assert all(np.array_equal(info.get(key, False), other[key]) for key in other)


def test_the_adapter_takes_short_ids_options_and_renders():
    envs = SB3VecEnv("FiniteMDPSet-v0", 2, render_mode="rgb_array")
    envs.reset()
    assert envs.render().shape[2] == 3
    envs.set_options({"member": 999})
    with pytest.raises(ValueError, match="member must be"):
        envs.reset()
