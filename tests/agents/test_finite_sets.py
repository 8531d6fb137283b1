from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import counterplay
from counterplay import core
from counterplay.agents.minimax.finite import MinimaxBayes, TreeAgent
from counterplay.analysis.minimax.robustness import worst_case

ID, SET = "counterplay/FiniteMDPSet-v0", {"mdps": 2, "problem_seed": 567}
MDPS = core.random_mdp_set(2, seed=567)


@pytest.mark.slow
def test_mean_regret_in_the_environment_matches_the_computed_one():
    prior, agents = np.array([0.8, 0.2]), ["bayes-optimal", "minimax-bayes", "psrl"]
    results = counterplay.evaluate(ID, agents, 1, SET | {"prior": prior}, episodes=1500)
    expected = [prior @ core.bayes_optimal(MDPS, prior).regrets, 0.123090, 1.21955 * 0.16]
    assert results.final["regret"].tolist() == pytest.approx(expected, abs=0.02)


def test_an_agent_that_cannot_start_afresh_is_built_for_each_episode():
    seeds = []

    def forgetful(problem, seed):
        seeds.append(seed)
        return SimpleNamespace(act=lambda observation: 0, observe=lambda *outcome: None)

    counterplay.evaluate(ID, [forgetful], 2, SET, episodes=3)
    assert len(seeds) == len(set(seeds)) == 6


def test_the_worst_case_of_a_model_matches_its_exact_regrets():
    class Model:
        def predict(self, observation, deterministic):
            return observation % 3, None

    found = counterplay.worst_case(Model(), gym.make(ID, **SET), episodes=600)
    exact = core.mdp_regrets(MDPS, np.arange(5) % 3)
    assert (abs(found.regrets - exact) < 4 * found.errors).all()
    assert found.prior[exact.argmax()] == 1
    assert found.minimax == pytest.approx(0.123090, abs=1e-6)
    best = counterplay.worst_case("minimax-bayes", gym.make(ID, **SET))
    assert best.regret == pytest.approx(best.minimax)


def test_resampling_lets_psrl_use_what_it_has_seen():
    setting = SET | {"horizon": 40}
    final = counterplay.evaluate(ID, ["psrl", "psrl(period=1)"], 1, setting, episodes=100).final
    assert final["regret"][1] < final["regret"][0] / 3


def test_nature_gains_nothing_on_the_minimax_agent():
    game = pettingzoo.make("aec", "counterplay/NatureGame-v0", **SET)
    agent, paid = MinimaxBayes(game.unwrapped.problem, 0), np.zeros((2, 1000))
    game.reset(seed=0)
    for member, episode in np.ndindex(paid.shape):
        game.reset()
        agent.reset()
        game.step(0.3 * np.eye(2)[member])
        for _ in range(5):
            action = agent.act(game.observe("agent"))
            game.step(action)
            agent.observe(action, None, game.observe("agent"))
            paid[member, episode] += game.rewards["nature"]
    assert (abs(paid.mean(axis=1) - 0.123090) < 4 * paid.std(axis=1) / np.sqrt(1000)).all()


def test_a_policy_of_another_set_is_simulated_and_not_taken_at_its_word():
    policy, other = core.bayes_optimal(MDPS), gym.make(ID, mdps=2, problem_seed=123)
    own = worst_case(lambda problem, seed: TreeAgent(policy, seed), gym.make(ID, **SET), 20)
    assert own.regrets.tolist() == policy.regrets.tolist()
    assert worst_case(lambda problem, seed: TreeAgent(policy, seed), other, 20).errors.all()
    assert core.mdp_regrets(core.MDPSet(**MDPS.to_arrays()), policy) == pytest.approx(own.regrets)


def test_a_set_too_large_to_solve_is_still_simulated():
    with pytest.warns(RuntimeWarning, match="minimax regret is left out"):
        found = worst_case("psrl", gym.make(ID, **SET, horizon=30), 5)
    assert np.isnan(found.minimax)
    assert found.regret > 0


def test_what_is_no_set_or_no_policy_is_refused():
    for solve in (core.bayes_optimal, core.solve_minimax):
        with pytest.raises(ValueError, match="must be an MDPSet"):
            solve(MDPS.transitions)
    with pytest.raises(ValueError, match="probabilities must have shape"):
        core.TreePolicy(MDPS, np.eye(3))
