import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from counterplay.core import MDP, evaluate_policy, maze_maker, solve_mdp
from counterplay.core.solvers import backward_induction
from tests.reference.mdps import brute_force_values, optimal_q, policy_values, random_mdp

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(1, 4), st.integers(1, 3), st.sampled_from([0, 0.5, 0.9, 0.9999]))
def test_the_solution_is_the_best_of_all_policies(seed, states, actions, discount):
    transitions, rewards = random_mdp(np.random.default_rng(seed), states, actions, 0.1)
    best = brute_force_values(transitions, rewards, discount)
    for form in (
        transitions,
        transitions.tolist(),
        sparse.coo_matrix(transitions.reshape(-1, states)),
    ):
        solution = solve_mdp(form, rewards, discount)
        assert solution.values == pytest.approx(best, rel=1e-9, abs=1e-9)
        assert solution.q == pytest.approx(rewards[:, None] + discount * transitions @ best, 1e-8)
        assert evaluate_policy(form, rewards, discount, solution.policy) == pytest.approx(
            best, 1e-8
        )


@given(seeds, st.sampled_from([1e-1, 1e-4, 1e-8]))
def test_the_error_is_a_bound(seed, tolerance):
    transitions, rewards = random_mdp(np.random.default_rng(seed), 12, 3, 0.02)
    solution = solve_mdp(transitions, rewards, 0.97, tolerance)
    error = abs(solution.values - optimal_q(transitions, rewards, 0.97).max(axis=1)).max()
    assert error <= solution.error + 1e-11 <= tolerance + 1e-11


@given(seeds)
def test_a_mixed_policy_has_the_value_of_the_linear_system(seed):
    rng = np.random.default_rng(seed)
    (transitions, rewards), policy = random_mdp(rng, 6, 3), rng.dirichlet([1] * 3, 6)
    expected = policy_values(transitions, rewards, 0.95, policy)
    assert evaluate_policy(transitions, rewards, 0.95, policy) == pytest.approx(expected, abs=1e-10)


def test_rewards_by_action_agree_with_quantecon():
    from quantecon.markov import DiscreteDP

    rng = np.random.default_rng(0)
    transitions, rewards = random_mdp(rng, 30, 5)[0], rng.normal(size=(30, 5))
    peer = DiscreteDP(rewards, transitions, 0.95).solve("pi")
    solution = solve_mdp(transitions, rewards, 0.95)
    assert solution.values == pytest.approx(peer.v, abs=1e-10)
    assert solution.policy.tolist() == peer.sigma.tolist()


def test_a_long_cycle_has_its_closed_form_at_a_discount_near_one():
    states, discount = 500, 0.999999
    ring = np.roll(np.eye(states), 1, axis=1)[:, None].repeat(2, axis=1)
    values = solve_mdp(ring, np.eye(states)[0], discount).values
    assert values[0] == pytest.approx(1 / (1 - discount**states), rel=1e-8)


def test_ties_do_not_cycle_and_scale_does_not_matter():
    game = maze_maker(discount=0.9999)
    plain = solve_mdp(game.transitions, game.rewards, 0.9999)
    tiny = solve_mdp(game.transitions, 1e-20 * game.rewards, 0.9999)
    assert plain.iterations < 150
    assert 1e20 * tiny.values == pytest.approx(plain.values, abs=1e-7)


def test_backward_induction_stops_growing_once_it_has_settled():
    transitions, rewards = random_mdp(np.random.default_rng(1), 5, 2)
    mdp = MDP(transitions, rewards, 0.9)
    values = backward_induction(mdp.transitions, mdp.action_rewards(), 0.9, 10**9)
    assert len(values) < 400
    assert values[2] == pytest.approx(rewards + 0.9 * (transitions @ rewards).max(axis=1))
    assert values[-1] == pytest.approx(brute_force_values(transitions, rewards, 0.9), abs=1e-12)


def test_a_model_cannot_be_changed_through_any_door():
    transitions, rewards = random_mdp(np.random.default_rng(2), 3, 2)
    mdp, expected = MDP(transitions, rewards, 0.9), rewards.copy()
    rewards[:] = 0
    mdp.to_arrays()["rewards"][:] = 0
    for model in (mdp, copy.deepcopy(mdp), pickle.loads(pickle.dumps(mdp))):
        assert model.rewards.tolist() == expected.tolist()
        for array in (model.rewards, model.start, model.transitions.data):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        with pytest.raises(AttributeError):
            model.discount = 0.5


STAY = np.eye(2)[:, None]


@pytest.mark.parametrize(
    ("transitions", "rewards", "discount", "message"),
    [
        (0.9 * STAY, [0, 1], 0.9, r"transitions\[0, 0\] must sum to 1, got 0.9"),
        ([[[1.5, -0.5]], [[0, 1]]], [0, 1], 0.9, r"transitions\[0, 0, 1\] must be a probability"),
        (STAY * np.nan, [0, 1], 0.9, "must be finite, got nan"),
        (sparse.csr_array([[1, 0], [np.nan, 1]]), [0, 1], 0.9, r"\[1, 0, 0\].*nan"),
        (sparse.csr_array(np.ones((3, 2)) / 2), [0, 1], 0.9, r"\(S·A, S\), got \(3, 2\)"),
        (np.ones((2, 1, 3)) / 3, [0, 1], 0.9, "first and last axes"),
        ([[[1, 0]], [[1]]], [0, 1], 0.9, "rectangular"),
        (STAY, [0, np.nan], 0.9, r"rewards\[1\] must be finite"),
        (STAY, [0, 1, 2], 0.9, r"rewards must have shape \(2,\)"),
        (STAY, [0, 1], 1, "discount must be at least 0 and below 1, got 1"),
        (STAY, [0, 1], "0.9", "discount must be a finite number"),
    ],
)
def test_bad_input_is_named(transitions, rewards, discount, message):
    with pytest.raises(ValueError, match=message):
        solve_mdp(transitions, rewards, discount)
