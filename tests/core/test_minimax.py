import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from counterplay import core
from counterplay.core.minimax.finite.policies import TreePolicy, tree_of
from counterplay.core.minimax.finite.tree import costs_to_go, flows
from tests.reference import histories

seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)


def random_set(seed, horizon, states=3, start=0):
    """With steps that some MDPs, or all, rule out."""
    rng = np.random.default_rng(seed)
    weights = rng.random((3, states, 2, states)) * (rng.random((3, states, 2, states)) < 0.6)
    weights[..., 0] += ~weights.any(axis=-1)
    transitions = weights / weights.sum(axis=-1, keepdims=True)
    return core.MDPSet(transitions, rng.normal(size=(states, 2)), horizon, 0.8, start)


@pytest.mark.parametrize(
    ("seed", "minimax", "uniform"),
    [
        (123, 0.247149, 0.640007),
        (234, 0.314288, 0.554126),
        (345, 0.347845, 0.483930),
        (456, 0.342462, 0.646107),
        (567, 0.362708, 0.849862),
    ],
)
def test_the_table_of_d3(seed, minimax, uniform):
    mdps = core.random_mdp_set(discount=0.9, seed=seed)
    solution = core.minimax_bayes(mdps.transitions, mdps.rewards, 5, 0.9)
    assert solution.regret == pytest.approx(minimax, abs=1e-6)
    assert solution.gap < 1e-9
    assert core.bayes_optimal(mdps).regrets.max() == pytest.approx(uniform, abs=1e-6)


@pytest.mark.parametrize(
    ("method", "slack"), [("column-generation", 1e-6), ("cutting-plane", 2e-5), ("gda", 1e-3)]
)
@pytest.mark.parametrize(
    ("regret", "prior"), [(0.123090, [0.29443, 0.70557]), (0.159103, [0.41249, 0.26251, 0.325])]
)
@pytest.mark.slow
def test_two_and_three_mdps(method, slack, regret, prior):
    solution = core.solve_minimax(core.random_mdp_set(len(prior), seed=567), method)
    assert solution.converged
    assert solution.regret == pytest.approx(regret, abs=slack)
    assert solution.prior == pytest.approx(prior, abs=1e-5 if slack == 1e-6 else 50 * slack)


def test_psrl_and_the_size_of_the_tree():
    mdps, prior = core.random_mdp_set(2, seed=567), np.array([0.3, 0.7])
    assert prior @ core.psrl_regrets(mdps, prior) == pytest.approx(1.21955 * 0.21, abs=1e-5)
    assert len(tree_of(mdps).states) == pytest.approx(3380, abs=5)


@seeded
@given(st.integers(0, 999), st.integers(1, 5))
def test_the_best_response_matches_plain_recursion(seed, horizon):
    mdps = random_set(seed, horizon, start=[0.3, 0, 0.7])
    prior, model = (
        np.random.default_rng(seed).dirichlet([1] * 3),
        (mdps.transitions, mdps.rewards, 0.8),
    )
    policy, best = core.bayes_optimal(mdps, prior), histories.optimal_utilities(mdps)
    value = mdps.start @ [histories.best_utility(*model, prior, s, horizon) for s in range(3)]
    assert core.bayesian_regret(mdps, policy, prior) == pytest.approx(prior @ best - value)
    assert core.bayes_optimal_regret(mdps, policy, prior) == 0


@seeded
@given(st.integers(0, 999))
def test_minimax_matches_brute_force_and_its_policy_has_the_regrets_it_reports(seed):
    mdps = random_set(seed, 3, states=2)
    assert core.solve_minimax(mdps).regret == pytest.approx(
        histories.minimax_regret(mdps), abs=1e-8
    )
    mdps = random_set(seed, 5)
    policy = core.solve_minimax(mdps).policy
    expected = histories.optimal_utilities(mdps) - histories.utilities(mdps, policy, (0,))
    assert policy.regrets == pytest.approx(expected, abs=1e-9)


@seeded
@given(st.integers(0, 999))
def test_the_three_regrets_of_a_memoryless_policy(seed):
    mdps, plan = random_set(seed, 4), np.random.default_rng(seed).integers(2, size=(4, 3))
    earned = histories.utilities(mdps, lambda s, a: np.eye(2)[plan[len(a), s[-1]]], (0,))
    best = histories.best_utility(mdps.transitions, mdps.rewards, 0.8, mdps.prior(), 0, 4)
    assert core.mdp_regrets(mdps, plan) == pytest.approx(histories.optimal_utilities(mdps) - earned)
    assert core.bayes_optimal_regret(mdps, plan) == pytest.approx(best - earned.mean())


def test_the_policy_gradient_matches_finite_differences():
    mdps, prior = random_set(1, 5), np.array([0.2, 0.5, 0.3])
    tree = tree_of(mdps)
    logits, direction = np.random.default_rng(0).normal(size=(2, len(tree.states), 2))
    chances = softmax(logits, axis=1)
    costs = costs_to_go(tree, prior, chances)
    gradient = flows(tree, chances)[0] * (costs - (chances * costs).sum(axis=1, keepdims=True))
    up, down = (TreePolicy(mdps, softmax(logits + h * direction, 1)).regrets for h in (1e-6, -1e-6))
    assert (gradient * direction).sum() == pytest.approx(prior @ (up - down) / 2e-6, rel=1e-5)


@pytest.mark.parametrize("method", ["column-generation", "cutting-plane", "gda"])
def test_an_early_stop_warns_and_its_gap_still_brackets_the_value(method):
    with pytest.warns(RuntimeWarning, match="stopped after 3 iterations"):
        solution = core.solve_minimax(
            core.random_mdp_set(discount=0.9, seed=123), method, iterations=3
        )
    assert not solution.converged
    assert solution.regret - solution.gap < 0.247149 < solution.regret


@pytest.mark.parametrize("method", ["column-generation", "cutting-plane", "gda"])
def test_one_mdp_has_no_regret(method):
    assert core.solve_minimax(core.random_mdp_set(1, horizon=3), method).regret < 2e-3


ROWS = np.full((2, 2, 2), 0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: core.solve_minimax(core.random_mdp_set(horizon=9)), r"1.8e\+08 nodes .* psrl"),
        (lambda: core.solve_minimax(core.random_mdp_set(horizon=10**9)), "needs a tree"),
        (lambda: core.bayes_optimal(core.random_mdp_set(2), [0.5, 0.6]), "prior must sum to 1"),
        (lambda: core.MDPSet([ROWS, ROWS[:, :1]], [0, 1], 3), r"transitions\[1\] has shape"),
        (lambda: core.MDPSet([ROWS, 2 * ROWS], [0, 1], 3), r"transitions\[1, 0, 0\] must sum"),
        (lambda: core.minimax_bayes([ROWS], [0, 1, 2], 3), "rewards must have shape"),
        (lambda: core.minimax_bayes([ROWS], [0, 1], 3, method="lp"), "unknown method"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_cutting_planes_reach_the_value_on_sixteen_mdps():
    solution = core.solve_minimax(core.random_mdp_set(discount=0.9, seed=234), "cutting-plane")
    assert solution.regret == pytest.approx(0.314288, abs=1e-5)
