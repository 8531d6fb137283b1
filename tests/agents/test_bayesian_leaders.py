import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay.core import Follower, approximate_value_iteration
from tests.reference.posteriors import moments, simplex_grid

pytestmark = pytest.mark.slow

NOISY = {"follower": "boltzmann", "feedback": "trajectory", "horizon": 6}


def episodes(name):
    env = gym.make("counterplay/StackelbergGame-v0", states=3, actions=2, discount=0.7, **NOISY)
    env.reset(seed=1)
    agent, played = counterplay.make_agent(name, env, 0), []
    for _ in range(6):
        commitment = agent.act(None)
        counts = env.step(commitment)[0]
        agent.observe(commitment, None, counts)
        played.append((commitment, counts.reshape(3, 2)))
    return env.instance, agent, played


@pytest.mark.parametrize("method", ["hamiltonian", "simplex-walk"])
def test_algorithm_4_plans_for_the_posterior_mean_of_all_it_saw(method):
    game, agent, played = episodes(f"interactive-birl(beta=10, samples=1000, method={method!r})")
    shown = [(game.marginalise(c).toarray().reshape(3, 2, 3), counts) for c, counts in played]
    mean = moments(shown, 0.7, simplex_grid(50), [10])[0][:3]
    assert agent.rewards == pytest.approx(mean, abs=0.04)
    plan = approximate_value_iteration(game.with_rewards(agent.rewards), Follower("boltzmann", 10))
    assert agent.act(None).tolist() == plan.commitment.tolist()


def test_the_baseline_repeats_its_first_commitment_but_recommends_another():
    _, agent, played = episodes("fixed-birl")
    assert np.ptp([commitment for commitment, _ in played], axis=0).max() == 0
    assert (agent.recommend() != played[0][0]).any()
