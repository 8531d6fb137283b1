"""AIRL on logs that stop when an episode terminates."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest

from counterplay.agents.airl import airl
from counterplay.agents.airl.logs import continued
from counterplay.core import soft_policy
from tests.reference import lakes

LAKE, DRY = lakes.lake(slippery=False), partial(gym.make, "FrozenLake-v1", is_slippery=False)
LOGS = lakes.logs(soft_policy(LAKE, 3 * np.eye(16)[lakes.GOAL], 0.9), 100, 0, slippery=False)


@pytest.mark.parametrize(
    "form",
    [lambda log: log, lambda log: log[:2], lambda log: (log[0][:-1], log[1])],
    ids=["with the flag", "without it", "without the last state"],
)
def test_the_goal_is_sought_and_not_avoided(form):
    rewards = airl([DRY], [list(map(form, LOGS))], 0.9, seed=0).reward(np.arange(16))
    assert rewards[lakes.GOAL] > rewards[[0, 5, 7, 11, 12]].max()
    assert lakes.success(LAKE, lakes.greedy(LAKE, rewards, 0.9)) == pytest.approx(1)


def test_a_log_that_terminated_is_as_long_as_those_that_were_cut():
    lengths, ended = np.array([2, 3, 10, 10, 12]), np.array([1, 1, 0, 0, 1], bool)
    whole = continued(lengths[:4], ended[:4], 20, np.array([0.1, 0.9]))
    assert whole.tolist() == [10, 10, 10, 10]
    assert continued(lengths, np.ones(5, bool), 20, np.full(5, 0.5)).tolist() == [20] * 5


def test_a_callback_sees_each_round_and_can_stop_the_run():
    seen = []
    fit = airl([DRY], [LOGS], 0.9, seed=0, callback=lambda fit: seen.append(fit) or len(seen) < 3)
    short = airl([DRY], [LOGS], 0.9, seed=0, iterations=2)
    assert [len(each.losses) for each in (*seen, fit)] == [1, 2, 3, 3]
    assert seen[1].reward(range(16)).tolist() == short.reward(range(16)).tolist()


@pytest.mark.parametrize("progress", [True, False])
def test_progress_is_shown_when_asked_for(progress, capsys):
    airl([DRY], [LOGS], 0.9, seed=0, iterations=2, progress=progress)
    assert ("AIRL" in capsys.readouterr().err) == progress


def test_a_log_cannot_terminate_in_the_open():
    with pytest.raises(ValueError, match=r"\[0\]\[0\] terminated, so it must end in a state"):
        airl([DRY], [[([0, 1], [2], True)]], 0.9)
