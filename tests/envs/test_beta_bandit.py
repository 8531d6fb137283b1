"""`BetaBernoulliBandit-v0`, and the Gittins agent in it."""

import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay.core.minimax.bernoulli.gittins import gittins_index
from counterplay.core.minimax.bernoulli.regret import two_armed_regret
from counterplay.play import play

ID = "counterplay/BetaBernoulliBandit-v0"
PRIOR = [[0.5, 0.5], [3, 2]]


def test_regret_is_the_discounted_gap_and_the_horizon_leaves_little():
    env = gym.make(ID, prior=PRIOR, means=[0.25, 1], discount=0.5)
    env.reset(seed=0)
    env.step(1)
    assert env.step(1)[0] == pytest.approx([1, 0, 0.75, 0.5, 5 / 7, 0.75])
    assert env.metrics()["return"] == 1.5
    assert [env.step(0)[4]["regret"] for _ in range(2)] == [0.75 / 4, 0.75 / 8]
    assert 0.5**env.horizon / 0.5 <= 1e-6 < 0.5 ** (env.horizon - 1) / 0.5


def test_the_problem_and_the_instance_can_be_exported():
    env = gym.make(ID, prior=(2, 3), arms=4, discount=0.7, instance_seed=1)
    twin = gym.make(ID, **env.problem.to_arrays(), **env.instance.to_arrays())
    assert twin.problem == env.problem
    assert twin.problem.prior == ((2, 3),) * 4
    assert twin.instance.means.tolist() == env.instance.means.tolist()


@pytest.mark.slow
def test_the_agents_mean_regret_is_the_computed_one():
    env = gym.make(ID, prior=PRIOR, discount=0.8)
    env.reset(seed=0)
    agent, regrets = counterplay.make_agent("gittins", env, 0), []
    for _ in range(10_000):
        agent.reset()
        regrets.append(play(env, agent, env.reset()[0], steps=np.array([env.horizon])).regret[-1])
    error = np.std(regrets) / 100
    assert error < 0.006
    assert abs(np.mean(regrets) - two_armed_regret(PRIOR, 0.8).regret) < 4 * error


def test_the_agent_pulls_the_highest_index_of_its_own_prior_past_the_horizon_and_after_resets():
    env = gym.make(ID, means=[0.6, 0.6], discount=0.6, horizon=150)
    agent = counterplay.make_agent("gittins", env, 0, prior=PRIOR)
    for seed in range(4):
        env.reset(seed=seed)
        agent.reset()
        posterior = np.array(PRIOR)
        while env.running:
            arm, indices = agent.act(), gittins_index(*posterior.T, 0.6)
            assert indices[arm] >= indices.max() - 1e-6
            reward = env.step(arm)[1]
            agent.observe(arm, reward)
            posterior[arm] += reward, 1 - reward
    with pytest.raises(ValueError, match="reward must be 0 or 1"):
        agent.observe(0, 0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prior": [1, -1]}, r"prior\[1\] must be"),
        ({"prior": PRIOR, "arms": 3}, "each of 3 arms"),
        ({"prior": PRIOR, "means": [0.1, 0.2, 0.3]}, "each of 3 arms"),
        ({"discount": 1}, "discount must be"),
        ({"noise": 1}, "unknown BetaBernoulliBandit argument"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **arguments)
