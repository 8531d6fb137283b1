"""Gittins indices, the Bayesian regret of the optimal policy, and the worst Beta prior."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterplay.core.minimax.bernoulli.gittins import gittins_index
from counterplay.core.minimax.bernoulli.regret import (
    bandit_regret,
    simulated_regret,
    two_armed_regret,
)
from counterplay.core.minimax.bernoulli.search import worst_beta_prior
from tests.reference.gittins import optimal_return, restart_index

PARAMETERS = st.floats(-3, 6).map(lambda power: min(max(10**power, 1e-3), 1e6))
PAIRS = st.tuples(PARAMETERS, PARAMETERS)


def test_indices_have_their_known_values():
    found = gittins_index([1, 1, 2, 2, 2, 0.8], [1, 2, 1, 2, 4, 0.8], 0.9)
    known = [0.702889, 0.500129, 0.800056, 0.634633, 0.434159, 0.726229]
    assert found == pytest.approx(known, abs=5e-7)
    assert gittins_index(1, 3, 0) == 0.25
    assert gittins_index([[1], [2]], [1, 2, 4], 0.9)[1, 2] == found[4]


@given(PAIRS, st.floats(0, 0.7))
def test_an_index_is_the_value_of_the_restart_problem(pair, discount):
    assert gittins_index(*pair, discount) == pytest.approx(restart_index(*pair, discount), abs=2e-9)


@pytest.mark.parametrize("tolerance", [1, 1e-2, 1e-4])
def test_loose_tolerances_hold(tolerance):
    assert 0 < gittins_index(1, 2, 0.9) - gittins_index(1, 2, 0.9, tolerance=tolerance) < tolerance
    prior = [[0.5, 1], [2, 3]]
    exact = two_armed_regret(prior, 0.8, tolerance=1e-11).regret
    for method in (two_armed_regret, bandit_regret):
        found = method(prior, 0.8, tolerance=tolerance)
        assert abs(found.regret - exact) <= found.bound <= tolerance


@pytest.mark.parametrize("method", [two_armed_regret, bandit_regret])
def test_regrets_have_their_known_values(method):
    for a, regret in {0.5: 0.54350, 0.8: 0.56661, 1: 0.57026, 2: 0.55282}.items():
        assert method((a, a), 0.9).regret == pytest.approx(regret, abs=6e-6)
    assert method((1, 1), 0).regret == pytest.approx(2 / 3 - 1 / 2)


@pytest.mark.parametrize("shapes", [[1, 2], [0.5, 1, 1.5]])
def test_regret_agrees_with_plain_recursion(shapes):
    """The largest of Beta(a_k, 1) draws is Beta(Σ a_k, 1)."""
    prior, oracle = [(a, 1) for a in shapes], sum(shapes) / (sum(shapes) + 1) / 0.7
    expected = oracle - optimal_return(prior, 0.3, 11)
    assert bandit_regret(prior, 0.3).regret == pytest.approx(expected, abs=4e-6)


@given(PAIRS, PAIRS, st.floats(0, 0.8))
def test_both_exact_methods_agree_within_their_bounds(first, second, discount):
    joint = two_armed_regret([first, second], discount)
    split = bandit_regret([second, first], discount)
    assert abs(joint.regret - split.regret) <= joint.bound + split.bound + 1e-10


def test_a_narrow_prior_is_not_missed():
    """Against a known 0.3, a uniform arm is best by E(θ − 0.3)⁺ = 0.245, and by 0.2 unseen."""
    assert bandit_regret([[3e5, 7e5], [1, 1]], 0).regret == pytest.approx(0.045, abs=1e-6)


@pytest.mark.parametrize("prior", [[[1, 1]] * 5, [[0.5, 0.5], [2, 1], [1, 3]]])
def test_simulation_agrees_with_the_integral(prior):
    found = simulated_regret(prior, 0.8, episodes=40_000)
    assert 0 < found.standard_error < 0.005
    assert abs(found.regret - bandit_regret(prior, 0.8).regret) < 4 * found.standard_error


def test_the_worst_priors_are_the_known_ones():
    even, shared = worst_beta_prior(0.9, family="symmetric"), worst_beta_prior(0.9)
    assert even.converged
    assert shared.converged
    assert even.prior == pytest.approx(np.full((2, 2), 1.056), abs=0.005)
    assert shared.prior == pytest.approx(np.array([[0.95, 1.165]] * 2), abs=0.005)
    assert (even.regret, shared.regret) == pytest.approx((0.57040, 0.57361), abs=1e-5)


@pytest.mark.slow
def test_a_free_search_ends_on_a_local_peak():
    free = worst_beta_prior(0.7, family="free", start=[[0.5, 1], [1, 0.7]], tolerance=1e-5)
    assert free.converged
    nearby = free.prior * np.exp(np.random.default_rng(0).normal(0, 0.03, (200, 2, 2)))
    assert max(two_armed_regret(prior, 0.7).regret for prior in nearby) < free.regret + 2e-5
    assert free.regret < worst_beta_prior(0.7).regret + 2e-5


def test_a_search_says_when_it_has_not_converged():
    assert not worst_beta_prior(0.8, evaluations=5).converged
    myopic = worst_beta_prior(0, family="symmetric")  # the worst arms pay always or never
    assert not myopic.converged
    assert myopic.prior.max() == pytest.approx(0.01, rel=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gittins_index(0, 1, 0.9), "a must be"),
        (lambda: gittins_index(1, 1, 1), "discount must be"),
        (lambda: gittins_index([1, 2], [1, 2, 3], 0.9), "broadcast"),
        (lambda: gittins_index(1, 1, 0.9999), "limit of 5,000"),
        (lambda: gittins_index(np.ones(10**5), 1, 0.99), "number of indices"),
        (lambda: two_armed_regret((1, 1), 0.99), "use bandit_regret"),
        (lambda: two_armed_regret([[1, 1]] * 3, 0.9), "each of 2 arms"),
        (lambda: bandit_regret([1, 1, 1], 0.9), "prior must be a pair"),
        (lambda: bandit_regret((1, 1), 0.9, 101), "arms must be"),
        (lambda: bandit_regret((1, 1), 0.9, tolerance=0), "tolerance must be"),
        (lambda: bandit_regret((1, 1), 0.99, tolerance=1e-9), "above the limit"),
        (lambda: simulated_regret((1, 1), 0.9, episodes=10**9), "episodes must be"),
        (lambda: simulated_regret((1, 1), 0.99), "above the limit"),
        (lambda: worst_beta_prior(0.99), "above the limit"),
        (lambda: worst_beta_prior(0.9, 6, family="free"), "arms, for family"),
        (lambda: worst_beta_prior(0.9, family="symmetric", start=(1, 2)), "in the family"),
        (lambda: worst_beta_prior(0.9, family="any"), "unknown family"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
