"""Adapters for other people's agents."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from counterplay import make_agent
from counterplay.play import TrainedAgent
from counterplay.wrappers import BoxActions, MixedCommitments

DUEL, MAZE = "counterplay/DuelingBandit-v0", "counterplay/MazeMaker-v0"


def maze():
    return gym.make(MAZE, size=3, horizon=4)


def test_box_actions_cut_equal_bins_and_clip():
    env = BoxActions(gym.make(DUEL, arms=4))
    points = [-9, -1, -0.51, -0.49, -0.01, 0.01, 0.49, 0.51, 1, 9]
    assert [env.action([point, 0])[0] for point in points] == [0, 0, 0, 1, 1, 2, 2, 3, 3, 3]


def test_mixed_commitments_are_normalised_and_leave_the_action_alone():
    env = MixedCommitments(maze())
    weights = np.zeros(env.action_space.shape).reshape(len(env.unwrapped.action_space), -1)
    weights[0, :2] = 0.1, 0.3
    table = env.action(weights.ravel())
    np.testing.assert_allclose(table[0, :2], [0.25, 0.75])
    np.testing.assert_allclose(table[1:], 1 / weights.shape[1])
    assert not weights[1:].any()


def test_a_pure_mixture_plays_as_the_plain_commitment():
    plain, mixed = maze(), MixedCommitments(maze())
    for env in (plain, mixed):
        env.reset(seed=0)
    plain.action_space.seed(0)
    choice = plain.action_space.sample()
    table = np.eye(plain.action_space.nvec[0])[choice]
    assert mixed.step(table)[1] == pytest.approx(plain.step(choice)[1])


@pytest.mark.parametrize("wrapper", [BoxActions, MixedCommitments])
def test_a_wrapper_is_rebuilt_from_its_spec_and_refuses_bad_input(wrapper):
    env = gym.make(wrapper(maze()).spec)
    assert isinstance(env, wrapper)
    env.reset(seed=0)
    for action in ([0.5], np.full(env.action_space.shape, np.nan)):
        with pytest.raises(ValueError, match="action"):
            env.step(action)
    with pytest.raises(ValueError, match="env must"):
        wrapper(gym.make("CartPole-v1"))


def test_a_recurrent_model_keeps_its_state_until_reset():
    class Counter:
        def predict(self, observation, deterministic, state=0):
            return state, state + 1

    agent = TrainedAgent(Counter(), spaces.Discrete(2), spaces.Discrete(5))
    assert [agent.act(0) for _ in range(3)] == [0, 1, 2]
    agent.reset()
    assert agent.act(0) == 0


def test_a_wide_action_is_trained_as_a_box_and_played_as_choices():
    env = maze()
    observation, _ = env.reset(seed=0)
    agent = make_agent("sb3:A2C(train_steps=5)", env, seed=0)
    assert isinstance(agent.model.action_space, spaces.Box)
    assert agent.act(observation) in env.action_space
