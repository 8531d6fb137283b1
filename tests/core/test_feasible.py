import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from counterplay.core import FeasibleRewards, max_margin_reward, maze_maker, solve_mdp
from tests.reference.mdps import feasibility_rows, optimal_q, random_mdp


def assert_matches_the_dense_program(environments, rewards, objective):
    feasible, rows = FeasibleRewards(len(rewards), 0.9), []
    for transitions in environments:
        policy = optimal_q(transitions, rewards, 0.9).argmax(axis=1)
        feasible.add(transitions, policy)
        rows += list(feasibility_rows(transitions, policy, 0.9))
    rows, found = np.vstack(rows), feasible.maximise(objective)
    dense = linprog(-objective, -rows, np.zeros(len(rows)), np.ones((1, len(rewards))), [1])
    assert objective @ found == pytest.approx(-dense.fun, abs=1e-5)
    assert (rows @ found).min() > -1e-6
    assert found.min() >= 0
    assert found.sum() == pytest.approx(1)


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_generated_constraints_give_the_optimum_of_all_constraints(seed, count):
    rng = np.random.default_rng(seed)
    environments = [random_mdp(rng, 8, 3)[0] for _ in range(count)]
    assert_matches_the_dense_program(environments, rng.random(8), rng.uniform(-1, 1, 8))


def test_the_same_holds_on_a_maze_where_constraints_are_dropped():
    game, rng = maze_maker(size=4), np.random.default_rng(0)
    mazes = [game.follower_mdp(rng.integers(6, size=128)).to_arrays() for _ in range(6)]
    environments = [maze["transitions"] for maze in mazes]
    assert_matches_the_dense_program(environments, game.rewards, rng.uniform(-1, 1, 128))


@given(st.integers(0, 10**6), st.sampled_from([0, 0.2]))
def test_max_margin_solves_ng_and_russells_program(seed, penalty):
    transitions, rewards = random_mdp(np.random.default_rng(seed), 6, 3)
    policy = solve_mdp(transitions, rewards, 0.9).policy
    rows = feasibility_rows(transitions, policy, 0.9)[np.arange(3) != policy[:, None]]
    dense = linprog(
        [penalty] * 6 + [-1] * 6,
        np.hstack([-rows, np.eye(6).repeat(2, axis=0)]),
        np.zeros(12),
        bounds=[(0, 1)] * 6 + [(0, None)] * 6,
    )
    # A copy of the expert's action must not pull the margin down to zero.
    doubled = np.concatenate([transitions, transitions[range(6), policy][:, None]], axis=1)
    found = max_margin_reward(doubled, policy, 0.9, penalty)
    margin = (rows @ found).reshape(6, 2).min(axis=1).sum()
    assert margin - penalty * found.sum() == pytest.approx(-dense.fun, abs=1e-6)
