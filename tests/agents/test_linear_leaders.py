import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay.agents.cooperative.linear import InteractiveLP
from counterplay.core import CommitmentProblem, Dynamics, commitment_value
from counterplay.play import play
from tests.reference.mdps import optimal_q, random_game


def match(agent, seed=0, **arguments):
    env = gym.make("counterplay/MazeMaker-v0", **{"size": 3} | arguments)
    observation, _ = env.reset(seed=seed)
    return env, counterplay.make_agent(agent, env, seed), observation


def test_each_estimate_explains_every_response_and_is_planned_for():
    env, agent, observation = match("interactive-lp")
    seen = []
    for _ in range(5):
        commitment = agent.act(observation)
        observation = env.step(commitment)[0]
        agent.observe(commitment, None, observation)
        seen.append((env.instance.follower_mdp(commitment).to_arrays()["transitions"], observation))
        for transitions, response in seen:
            q = optimal_q(transitions, agent.rewards, 0.9)
            assert (q * response.reshape(-1, 4)).sum(axis=1) == pytest.approx(
                q.max(axis=1), abs=1e-7
            )
        believed = env.instance.with_rewards(agent.rewards)
        assert np.ptp(agent.rewards) > 0
        assert commitment_value(believed, agent.act()) == pytest.approx(believed.optimal_value)


def test_interaction_beats_one_response():
    last = {
        name: np.mean([play(*match(name, s, horizon=15)).metrics["last_regret"] for s in range(3)])
        for name in ("interactive-lp", "max-margin", "random", "joint-optimal")
    }
    assert last["joint-optimal"] < 1e-10
    assert last["interactive-lp"] < min(0.05, last["max-margin"])
    assert last["max-margin"] < last["random"]


def test_max_margin_learns_from_the_first_response_alone():
    increments = np.diff(play(*match("max-margin", horizon=5)).regret)
    assert np.ptp(increments) < 1e-10


def test_responses_that_no_reward_explains_are_reported():
    transitions, _ = random_game(np.random.default_rng(0), 3, 2, 2)
    agent = InteractiveLP(CommitmentProblem(Dynamics(transitions, 0.9), horizon=2), seed=0)
    with pytest.warns(RuntimeWarning, match="only a constant reward"):  # noqa: PT031
        agent.observe([0, 0, 0], None, [[1, 0]] * 3)
        agent.observe([0, 0, 0], None, [[0, 1]] * 3)


def test_trajectories_do_not_fit_a_linear_program():
    with pytest.raises(ValueError, match=r"interactive-lp.*feedback='policy'"):
        match("interactive-lp", feedback="trajectory")
