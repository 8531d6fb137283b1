"""Stable-Baselines3 and TorchRL take every ID as it is."""

import numpy as np
import pytest
from stable_baselines3 import PPO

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


@pytest.mark.parametrize("case", CASES, ids=str)
def test_torchrl_rolls_out_an_episode(case):
    from torchrl.envs import GymEnv
    from torchrl.envs.utils import check_env_specs

    env = GymEnv(case.id, **case.arguments)
    check_env_specs(env)
    rollout = env.rollout(10_000)
    assert len(rollout) == case.make().unwrapped.horizon
    assert rollout["next", "reward"].isfinite().all()


def test_the_adapter_runs_copies_in_processes():
    ours, theirs = (
        SB3VecEnv("BanditMeta-v0", 2, vectorization_mode=mode) for mode in ("async", "sync")
    )
    for envs in ours, theirs:
        envs.seed(0)
        envs.reset()
    assert np.array_equal(ours.step(np.array([0, 1]))[0], theirs.step(np.array([0, 1]))[0])
    ours.close()
