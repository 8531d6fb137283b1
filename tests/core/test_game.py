import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from counterplay.core import Follower, Game, commitment_value, maze_maker
from counterplay.core.streams import kernel_stream
from counterplay.core.trajectories import sample_trajectory
from tests.reference.mdps import optimal_q, policy_values, random_game

MAZE = maze_maker()


def test_the_best_commitment_has_its_exact_value():
    assert MAZE.optimal_value == pytest.approx(2.1723086168, abs=1e-10)
    assert commitment_value(MAZE, MAZE.best_commitment()) == pytest.approx(2.1723086168, abs=1e-10)


@pytest.mark.parametrize(
    ("doors", "model", "value"),
    [
        (0, "optimal", 1.0459352685),
        (0, "boltzmann", 0.8086212856),
        (3, "optimal", 1.5773022991),
        (3, "boltzmann", 1.3598763734),
    ],
)
def test_constant_commitments_have_their_exact_values(doors, model, value):
    found = commitment_value(MAZE, [doors] * 392, Follower(model, beta=10))
    assert found == pytest.approx(value, abs=1e-10)


def test_the_maze_is_its_description_state_by_state():
    layers = ["", "1", "2", "3", "12", "13", "23", "123"]
    prizes = {(5, 1): "1", (1, 6): "2", (6, 5): "3"}
    steps = {"N": (-1, 0), "E": (0, 1), "S": (1, 0), "W": (0, -1)}
    transitions, rewards = np.zeros((392, 6, 4, 392)), np.zeros(392)
    for state, (taken, row, column) in enumerate(itertools.product(layers, range(7), range(7))):
        prize = prizes.get((row, column), "")
        rewards[state] = int(prize) if prize not in taken else 0
        layer = layers.index("".join(sorted(set(taken + prize))))
        reached = {None: 49 * layer + 7 * row + column}
        for name, (down, right) in steps.items():
            inside = 0 <= row + down < 7 and 0 <= column + right < 7
            reached[name] = reached[None] + inside * (7 * down + right)
        for a, doors in enumerate(["NE", "NS", "NW", "ES", "EW", "SW"]):
            for b, move in enumerate(steps):
                transitions[state, a, b, reached[move if move in doors else None]] += 0.8
                for slip in steps:
                    transitions[state, a, b, reached[slip]] += 0.05
    arrays = MAZE.to_arrays()
    assert abs(arrays["transitions"] - transitions).max() < 1e-15
    assert arrays["rewards"].tolist() == rewards.tolist()
    assert arrays["start"][7 * 3 + 3] == 1


def test_without_slips_the_value_is_that_of_the_shortest_tour():
    game = maze_maker(size=5, prizes=[(0, 2, 4.0), (0, 4, 1.0)], slip=0, discount=0.5)
    assert game.optimal_value == pytest.approx(4 * 0.5**2 + 0.5**4)


@given(st.integers(0, 10**6), st.sampled_from(["optimal", "boltzmann", "epsilon-greedy"]))
def test_a_mixed_commitment_has_the_value_of_the_definitions(seed, model):
    rng = np.random.default_rng(seed)
    (transitions, rewards), commitment = random_game(rng, 5, 2, 3), rng.dirichlet([1, 1], 5)
    start, left = rng.dirichlet([1] * 5), np.einsum("sa,sabt->sbt", commitment, transitions)
    q = optimal_q(left, rewards, 0.8)
    greedy, weights = np.eye(3)[q.argmax(axis=1)], np.exp(4 * q)
    policy = {
        "optimal": greedy,
        "boltzmann": weights / weights.sum(axis=1, keepdims=True),
        "epsilon-greedy": 0.7 * greedy + 0.1,
    }[model]
    found = commitment_value(
        Game(transitions, rewards, 0.8, start), commitment, Follower(model, 4, 0.3)
    )
    assert found == pytest.approx(start @ policy_values(left, rewards, 0.8, policy), abs=1e-10)


@given(st.integers(0, 10**6))
def test_no_commitment_beats_the_leaders_half_of_the_joint_optimum(seed):
    game = Game(*random_game(np.random.default_rng(seed), 3, 2, 2), 0.9)
    best = max(commitment_value(game, c) for c in itertools.product(range(2), repeat=3))
    assert commitment_value(game, game.best_commitment()) == pytest.approx(best, abs=1e-10)
    assert game.optimal_value == pytest.approx(best, abs=1e-10)


def test_the_leaders_mdp_averages_over_the_follower():
    rng = np.random.default_rng(0)
    (transitions, rewards), response = random_game(rng, 4, 2, 3), rng.dirichlet([1] * 3, 4)
    found = Game(transitions, rewards, 0.9).leader_mdp(response).to_arrays()["transitions"]
    assert found == pytest.approx(np.einsum("sb,sabt->sat", response, transitions))


def test_the_optimal_follower_breaks_ties_uniformly():
    policy = Follower().respond(
        MAZE.follower_mdp([0] * 392), kernel_stream(np.random.default_rng(0))
    )
    assert set(policy.ravel()) == {0, 1}
    assert stats.chisquare(policy[-49:].sum(axis=0)).pvalue > 1e-3  # all prizes are taken there


def test_trajectories_are_geometric_but_never_shorter_than_two():
    mdp, rng = MAZE.follower_mdp([0] * 392), kernel_stream(np.random.default_rng(0))
    lengths = [
        len(sample_trajectory(mdp, np.full((392, 4), 0.25), rng).states) for _ in range(3000)
    ]
    assert min(lengths) == 2
    assert np.mean(lengths) == pytest.approx(10.1, abs=4 * stats.sem(lengths))


def test_dynamics_hold_no_rewards():
    assert not hasattr(MAZE.dynamics, "rewards")
    assert not hasattr(MAZE.dynamics, "maze")
    assert MAZE.with_rewards(np.ones(392)).optimal_value == pytest.approx(10)
