from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.optimize import linprog

from counterplay.core import MDP, Follower, ideal_environment, maze_maker, verify_reward
from counterplay.core.streams import kernel_stream
from tests.reference.mdps import feasibility_rows

TRUTH = np.array([0.0, 3, 1, -2, 1])


def constraints(transitions, actions):
    rows = feasibility_rows(transitions, np.array(actions), 0.9)
    return rows.reshape(-1, len(actions))


def reach(rows, direction):
    """How far the feasible rewards within the unit cube go in a direction."""
    return -linprog(-direction, -rows, np.zeros(len(rows)), bounds=(-1, 1)).fun


def lies_in_the_plane(rows, rewards):
    across = null_space([rewards, np.ones(len(rewards))]).T
    return all(reach(rows, direction) < 1e-7 for direction in [*across, *-across])


def follower_of(rewards, seed=None):
    """Splits ties evenly, or breaks them at random if given a seed."""
    rng = None if seed is None else kernel_stream(np.random.default_rng(seed))
    return lambda transitions: Follower().respond(MDP(transitions, rewards, 0.9), rng)


@settings(max_examples=20)
@given(st.lists(st.integers(-3, 3), min_size=1, max_size=6))
def test_the_feasible_rewards_are_exactly_the_positive_affine_ones(rewards):
    rewards, transitions = np.array(rewards, float), ideal_environment(rewards)
    rows = constraints(transitions, [0] * len(rewards))
    assert transitions.min() >= 0
    assert transitions.sum(axis=2) == pytest.approx(1)
    assert (rows @ rewards > -1e-12).all()
    assert rows.sum(axis=1) == pytest.approx(0, abs=1e-12)
    assert lies_in_the_plane(rows, rewards)
    assert reach(rows, rewards.mean() - rewards) < 1e-7


def test_the_papers_check_confirms_under_only_two_of_the_optimal_policies():
    """Each of the 16 ways to break the ties is optimal for the truth, which the check is given."""
    transitions, confirmed = ideal_environment(TRUTH), 0
    for ties in product((0, 1), repeat=4):
        rows = constraints(transitions, [*ties, 0])
        assert (rows @ TRUTH > -1e-12).all()
        verdict = verify_reward(TRUTH, lambda _, ties=ties: [*ties, 0], tolerance=0)
        assert verdict == ("confirmed" if lies_in_the_plane(rows, TRUTH) else "undecided")
        confirmed += verdict == "confirmed"
    assert confirmed == 2


def test_a_tolerance_bounds_the_feasible_rewards():
    rows, along = constraints(ideal_environment(TRUTH, 0.1), [0] * 5), TRUTH - TRUTH.mean()
    plane, ratios = [along / np.linalg.norm(along), np.ones(5)], []
    for objective in np.random.default_rng(0).normal(size=(20, 5)):
        corner = linprog(objective, -rows, 0 * rows[:, 0], plane, [1, 0], (None, None)).x
        ratios.append(np.linalg.norm(corner - plane[0]))
    assert ratios == pytest.approx([0.1] * 20)


@given(st.integers(0, 10**6), st.integers(3, 30))
def test_the_default_check_is_right_however_ties_are_broken(seed, states):
    truth, other = np.random.default_rng(seed).normal(size=(2, states))
    respond, across = follower_of(truth, seed), null_space([truth, np.ones(states)])[:, 0]
    assert verify_reward(3 * truth - 7, respond) == "confirmed"
    for wrong in (-truth, other, truth + 0.002 * np.linalg.norm(truth) * across):
        assert verify_reward(wrong, respond) == "refuted"


def test_the_reward_of_the_maze_is_told_from_one_with_a_prize_off_by_a_hundredth():
    truth = maze_maker().rewards
    assert verify_reward(truth, follower_of(truth, 0)) == "confirmed"
    assert verify_reward(truth + 0.01 * (truth == 1), follower_of(truth, 0)) == "refuted"


@pytest.mark.parametrize(
    ("guess", "truth", "verdict"),
    [
        (2 * TRUTH + 1, TRUTH, "confirmed"),
        (-TRUTH, TRUTH, "refuted"),
        ([1] * 5, [4] * 5, "confirmed"),
        ([1] * 5, TRUTH, "undecided"),
        (TRUTH, [4] * 5, "refuted"),
    ],
)
def test_a_follower_who_shows_its_ties_needs_no_tolerance(guess, truth, verdict):
    assert verify_reward(guess, follower_of(truth), tolerance=0) == verdict


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], len), "the number of rewards must be .* from 1 to 2,000, got 0"),
        ((np.arange(10**5), len), "from 1 to 2,000"),
        ((TRUTH, len, -1), "tolerance must be"),
        ((TRUTH, [0] * 5), "respond must be a function"),
        ((TRUTH, lambda _: [2] * 5), r"the response\[0\] must be from 0 to 1"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        verify_reward(*arguments)
