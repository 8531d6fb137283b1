"""Design among the user's own environments, scored in the user's own tests."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from scipy import sparse

import counterplay
from counterplay.agents.design.bayesian import DomainRandomisation, EdBirl, FixedEnvironment
from counterplay.core import MDP, DesignProblem, ListFamily
from counterplay.testing import check_environment
from tests.reference import design as slow
from tests.reference.mdps import optimal_q, policy_values

RNG = np.random.default_rng(0)
LABS, TESTS = list(RNG.dirichlet([0.3] * 5, (4, 5, 2))), list(RNG.dirichlet([0.3] * 5, (3, 5, 2)))
REWARDS = RNG.random(5)
OWN = {"environments": LABS, "rewards": REWARDS, "tests": TESTS}
ID = "counterplay/DesignMDP-v0"


def doors(left, right):
    """From state 0, two doors lead to two of the rooms 1 to 3, which have no way out."""
    return np.eye(4)[[[left, right], [1, 1], [2, 2], [3, 3]]]


def test_ed_birl_takes_the_listed_environment_of_highest_bayesian_regret():
    designer = EdBirl(DesignProblem(LABS, beta=5, horizon=3), 0, samples=24)
    designer.teach(2, [([0], [1])])
    chosen = designer.act()
    expected = [slow.regret(lab, designer.posterior.rewards, 0.9, np.eye(5)[0]) for lab in LABS]
    assert designer.bayesian_regrets == pytest.approx(expected, abs=1e-4)
    assert LABS[chosen] is LABS[np.argmax(expected)]


def test_ed_birl_asks_for_the_comparison_that_it_has_not_seen():
    set_ups = [doors(1, 1), doors(1, 2), doors(2, 1), doors(1, 3)]
    designer = EdBirl(DesignProblem(set_ups, horizon=3), 0)
    designer.teach(1, [([0], [0])] * 5)
    assert designer.act() == 3
    assert designer.bayesian_regrets[0] == pytest.approx(0, abs=1e-4)


def test_the_baselines_keep_to_whole_environments():
    problem = DesignProblem(ListFamily(LABS), horizon=3)
    assert FixedEnvironment(problem, 0).act() == 0
    assert {int(DomainRandomisation(problem, seed).act()) for seed in range(30)} == {0, 1, 2, 3}
    some = problem.family.candidates(3, RNG)
    assert (some[0], len(set(some))) == (0, 3)


def test_the_test_loss_is_that_in_the_users_tests():
    env = gym.make(ID, **OWN).unwrapped
    env.reset(seed=0)
    estimate, losses = -REWARDS, []
    for test in TESTS:
        policy = np.eye(2)[optimal_q(test, estimate, 0.9).argmax(axis=1)]
        best = optimal_q(test, REWARDS, 0.9).max(axis=1)
        losses.append((best - policy_values(test, REWARDS, 0.9, policy))[0])
    assert env.score(estimate) == pytest.approx(np.mean(losses), abs=1e-5)
    assert min(losses) > 0.01


@pytest.mark.parametrize(
    "form", [np.array, tuple, lambda each: [sparse.coo_array(lab.reshape(10, 5)) for lab in each]]
)
def test_any_form_of_a_list_plays_the_same(form):
    def played(**arguments):
        env = gym.make(ID, **arguments).unwrapped
        env.reset(seed=0)
        return [np.append(*env.step(action)[:2]).tolist() for action in (3, 1)], env

    expected, env = played(**OWN)
    assert played(environments=form(LABS), rewards=REWARDS, tests=form(TESTS))[0] == expected
    assert played(**OWN | {"tests": [MDP(each, -REWARDS, 0.5) for each in TESTS]})[0] == expected
    assert played(**pickle.loads(pickle.dumps(env.instance)).to_arrays())[0] == expected


def test_a_designer_is_not_told_the_tests():
    problems = [gym.make(ID, **OWN | {"tests": each}).unwrapped.problem for each in (TESTS, LABS)]
    assert pickle.dumps(problems[0]) == pickle.dumps(problems[1])


@pytest.mark.slow
def test_a_list_conforms_and_is_evaluated_and_played(tmp_path):
    check_environment(ID, **OWN)
    agents = ["ed-birl(samples=32)", "random", "maxent-irl", "ed-airl(iterations=1)"]
    for tests in TESTS, [sparse.csr_array(lab.reshape(10, 5)) for lab in LABS]:
        arguments = OWN | {"horizon": 3, "tests": tests}
        found = counterplay.evaluate(ID, agents, 1, env_kwargs=arguments)
        assert found.final["test_loss"].notna().sum() == 4
    seats = {"designer": agents[0], "expert": "optimal"}
    game = counterplay.evaluate_game(ID, seats, 1, arguments, out=tmp_path)
    assert game.final["regret_expert"].tolist() == [0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"environments": []}, "environments must be a list of transitions"),
        ({"environments": LABS[0]}, "environments must be a list of transitions"),
        ({"environments": [LABS[0], doors(1, 2)]}, r"environments\[1\] must have 5 states and 2"),
        ({"environments": [LABS[0], 2 * LABS[1]]}, r"environments\[1\].* sum"),
        ({"tests": [doors(1, 2)]}, r"tests\[0\] must have 5 states and 2 actions, got 4 and 2"),
        ({"tests": TESTS[0]}, "tests must be a list of transitions"),
        ({"rho_test": 0.1}, "rho_test=0.1 limits random tests"),
        ({"choices": 3}, "choices or environments, not both"),
        ({"rewards": None}, "your own environments need rewards"),
        ({"environments": None, "choices": LABS}, "or the argument environments"),
    ],
)
def test_a_bad_list_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **OWN | changes)
