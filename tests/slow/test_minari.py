"""`infer` on a dataset that Minari wrote."""

import gymnasium as gym
import numpy as np
import pytest

import counterplay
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
