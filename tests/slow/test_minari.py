"""Minari records our environments, and `infer` reads a dataset that Minari wrote."""

import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay import testing
from tests.reference import lakes

minari = pytest.importorskip("minari")


@pytest.mark.filterwarnings("ignore::UserWarning:minari")
def test_a_dataset_gives_the_reward_of_its_table(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    logs, buffers = lakes.logs(lakes.noisy_expert(lakes.lake(), 0.9), 20, 0), []
    for states, actions, terminated in logs:
        last = np.arange(len(actions)) == len(actions) - 1
        ends = {"terminations": last & terminated, "truncations": last & (not terminated)}
        buffers.append(
            minari.data_collector.EpisodeBuffer(
                observations=states, actions=actions, rewards=0.0 * last, **ends
            )
        )
    dataset = minari.create_dataset_from_buffers("lake/own-v0", buffers, gym.make("FrozenLake-v1"))
    expected, *found = (
        counterplay.infer(each, discount=0.9, method="maxent").rewards.tolist()
        for each in (lakes.table(logs), dataset, "lake/own-v0")
    )
    assert found == [expected, expected]


@pytest.mark.filterwarnings("ignore::UserWarning:minari")
@pytest.mark.parametrize(
    "case", [case for case in testing.env_cases() if case.api == "gymnasium"], ids=str
)
def test_the_data_collector_records_every_info(case, tmp_path, monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(case.make(max_episode_steps=3), record_infos=True)
    env.action_space.seed(0)
    infos, ended = [env.reset(seed=0)[1]], False
    while not ended:
        *_, terminated, truncated, info = env.step(env.action_space.sample())
        infos.append(info)
        ended = terminated or truncated
    (episode,) = env.create_dataset("own/recorded-v0").iterate_episodes()
    env.close()
    recorded = {key: values.tolist() for key, values in (episode.infos or {}).items()}
    assert recorded == {key: [each[key] for each in infos] for key in info}
