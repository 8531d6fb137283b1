"""HiGHS stops at its time limit."""

import gymnasium as gym
import highspy
import numpy as np
import pytest

import counterplay
from counterplay.core import linear_programs, von_neumann_winner


def test_a_solve_past_the_limit_is_an_error(monkeypatch):
    monkeypatch.setattr(linear_programs, "TIME_LIMIT", 0.0)
    upper = np.triu(np.random.default_rng(0).uniform(-0.5, 0.5, (40, 40)), 1)
    with pytest.raises(TimeoutError, match="time limit of 0 s"):
        von_neumann_winner(0.5 + upper - upper.T)
    env = gym.make("counterplay/MazeMaker-v0")
    observation, _ = env.reset(seed=0)
    agent = counterplay.make_agent("interactive-lp", env, 0)
    action = agent.act(observation)
    with pytest.raises(TimeoutError):
        agent.observe(action, None, env.step(action)[0]), agent.recommend()


def test_earlier_solves_of_a_model_do_not_count(monkeypatch):
    highs = highspy.Highs()
    highs.silent()
    monkeypatch.setattr(highspy.Highs, "getRunTime", lambda _: 1000.0, raising=False)
    linear_programs.run(highs)
    assert highs.getOptionValue("time_limit")[1] == 1000 + linear_programs.TIME_LIMIT
