import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from counterplay.core import Likelihood, maze_maker
from counterplay.core.grids import grid_transitions
from tests.reference.mdps import random_mdp
from tests.reference.posteriors import log_likelihoods

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def problem(seed, states, actions):
    """Two environments, with gaps, dead ends and transitions that all actions share."""
    rng, shown = np.random.default_rng(seed), []
    for _ in range(2):
        transitions = random_mdp(rng, states, actions)[0]
        transitions *= rng.random((states, 1, states)) < 0.4
        transitions[..., -1] += 0.01
        shown.append(
            (
                transitions / transitions.sum(-1, keepdims=True),
                rng.poisson(1, transitions.shape[:2]),
            )
        )
    return shown, rng.normal(size=(11, states)) * 3


@seeded
@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 4), st.sampled_from([0, 0.5, 0.97]))
def test_it_matches_plain_value_iteration(seed, states, actions, discount):
    shown, rewards = problem(seed, states, actions)
    expected = log_likelihoods(shown, discount, rewards)
    assert Likelihood(shown, discount)(rewards) == pytest.approx(expected, abs=1e-3)


@seeded
@given(st.integers(0, 999), st.integers(2, 7), st.integers(2, 4))
def test_its_gradient_matches_finite_differences(seed, states, actions):
    shown, (rewards, *_) = problem(seed, states, actions)
    up, down = (log_likelihoods(shown, 0.8, rewards + h * np.eye(states)) for h in (1e-4, -1e-4))
    assert Likelihood(shown, 0.8).gradient(rewards) == pytest.approx((up - down) / 2e-4, abs=1e-4)


def test_it_is_accurate_on_the_maze_whatever_came_before():
    rng, game = np.random.default_rng(0), maze_maker(size=4)
    matrix = game.marginalise(rng.integers(6, size=128))
    counts, rewards = rng.poisson(0.3, (128, 4)), 240 * rng.dirichlet(np.ones(128), 17)
    expected = log_likelihoods([(matrix.toarray().reshape(128, 4, 128), counts)], 0.9, rewards)
    assert Likelihood([(matrix, counts)], 0.9)(rewards) == pytest.approx(expected, abs=1e-3)


def test_a_rough_gradient_depends_on_its_own_lane_alone():
    """Hamiltonian paths are reversible only if it does."""
    rng, game = np.random.default_rng(0), maze_maker(size=4)
    likelihood = Likelihood([(game.marginalise([3] * 128), rng.poisson(0.3, (128, 4)))], 0.9)
    table = rng.exponential(size=(128, 8))
    alone = likelihood.gradients(table, 0.5)[:, 0]
    table[:, 1:] *= 30
    assert likelihood.gradients(table, 0.5)[:, 0] == pytest.approx(alone, abs=1e-12)


CORRIDOR = grid_transitions(np.zeros((1, 3), bool))  # action 1 goes right, 3 left and 4 stays


def test_every_form_of_a_demonstration_says_the_same():
    dense, counts = CORRIDOR.toarray().reshape(3, 5, 3), np.zeros((3, 5))
    counts[[0, 1, 2], [1, 1, 4]] = 1, 1, 2
    forms = [
        [(CORRIDOR, [0, 1, 2, 2], [1, 1, 4, 4])],
        [(dense.tolist(), [0, 1, 2, 2, 2], [1, 1, 4, 4])],
        [(dense, [0, 1], [1, 1]), (sparse.coo_array(CORRIDOR), [2, 2], [4, 4]), (dense, [], [])],
        [(dense, counts)],
    ]
    expected = log_likelihoods([(dense, counts)], 0.9, np.array([0.0, 1, 3]))
    for form in forms:
        assert Likelihood(form, 0.9)([0, 1, 3]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ((CORRIDOR, [0, 1, 3], [1, 1, 1]), "step 2: the state .* from 0 to 2, got 3"),
        ((CORRIDOR, [0, 1], np.array([1, -1])), "step 1: the action .* from 0 to 4, got -1"),
        ((CORRIDOR, [0, np.nan], [1, 1]), "step 1: the state .* got nan"),
        ((CORRIDOR, [0, "b"], [1, 1]), "step 1: the state .* got 'b'"),
        ((CORRIDOR, [0, 1, 0], [1, 1]), "step 2: state 0 cannot follow action 1 in state 1"),
        ((CORRIDOR, [0], [1, 1]), "there must be a state for each action"),
        ((CORRIDOR, -np.ones((3, 5))), r"weights\[0, 0\] must be from 0"),
        ((2 * CORRIDOR, [0], [1]), r"transitions\[0, 0\] must sum to 1"),
        ((np.ones((1, 1, 1)), [0], [0]), "it has 1 states, and those before 3"),
        ("walk", "expected"),
    ],
)
def test_an_impossible_demonstration_is_named(second, message):
    with pytest.raises(ValueError, match=f"^demonstration 1: {message}"):
        Likelihood([(CORRIDOR, [0], [1]), second], 0.9)
