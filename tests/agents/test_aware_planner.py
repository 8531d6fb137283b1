import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay.core import Follower, approximate_value_iteration
from tests.reference.commitments import best_value
from tests.reference.mdps import brute_force_values


def started(seed, **arguments):
    env = gym.make("counterplay/StackelbergGame-v0", states=4, actions=3, **arguments)
    env.reset(seed=seed)
    return env


def value(env, agent):
    return env.step(counterplay.make_agent(agent, env, seed=0).act(None))[1]


def test_the_search_is_what_lifts_it_to_the_best_commitment():
    follower, gains = Follower("boltzmann", beta=1), []
    for seed in range(29, 32):  # Algorithm 2 misses in game 30
        env = started(seed, follower="boltzmann", beta=1)
        printed, best = value(env, "aware-planner(search=False)"), value(env, "aware-planner")
        assert printed == pytest.approx(approximate_value_iteration(env.instance, follower).value)
        assert best == pytest.approx(best_value(env.instance.to_arrays(), follower))
        gains.append(best - printed)
    assert max(gains) > 1e-3


@pytest.mark.parametrize("agent", ["aware-planner", "aware-planner(search=False)"])
def test_an_optimal_follower_costs_no_regret(agent):
    env = started(0)
    assert value(env, agent) == pytest.approx(env.instance.optimal_value)


def test_a_follower_of_your_own_gets_its_best_response():
    env = started(0, follower=lambda mdp: np.full(4, 2))
    arrays = env.instance.to_arrays()
    best = brute_force_values(arrays["transitions"][:, :, 2], arrays["rewards"], 0.9)[0]
    assert value(env, "joint-optimal") < value(env, "aware-planner") == pytest.approx(best)
    with pytest.raises(ValueError, match="Algorithms 2 and 3 need"):
        value(env, "aware-planner(search=False)")
