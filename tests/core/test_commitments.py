from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterplay.core import (
    Follower,
    Game,
    approximate_value_iteration,
    commitment_value,
    maze_maker,
    plan_commitment,
    random_game,
)
from counterplay.core.cooperative.local_search import estimated_gains
from tests.reference import commitments as reference
from tests.reference import mdps

BOLTZMANN, GREEDY = Follower("boltzmann", beta=3), Follower("epsilon-greedy", epsilon=0.5)
both = pytest.mark.parametrize("follower", [BOLTZMANN, GREEDY], ids=lambda f: f.model)


def small_game(seed, states=5):
    return Game(*mdps.random_game(np.random.default_rng(seed), states, 3, 2, 0.2), 0.9)


def printed_iterates(game, follower, sweeps):
    arrays = game.to_arrays()["transitions"], game.rewards, game.discount
    if follower.model == "boltzmann":
        return list(islice(reference.algorithm_2(*arrays, follower.beta), sweeps))
    return list(islice(reference.algorithm_3(*arrays, follower.epsilon), sweeps))


@both
def test_the_iteration_ends_at_the_printed_fixed_point_or_the_best_of_the_printed_cycle(follower):
    endings = set()
    for game in map(small_game, range(48, 56)):  # both algorithms cycle in game 54
        plan = approximate_value_iteration(game, follower)
        tail = {
            tuple(iterate) for iterate in printed_iterates(game, follower, plan.sweeps + 24)[-24:]
        }
        endings.add(plan.stopped)
        if plan.stopped != "budget":
            values = {c: reference.start_value(game.to_arrays(), c, follower) for c in tail}
            assert plan.converged == (len(tail) == 1)
            assert plan.value == pytest.approx(max(values.values()), abs=1e-9)
            assert plan.value == pytest.approx(values[tuple(plan.commitment)], abs=1e-9)
    assert endings >= {"converged", "cycle"}


@both
def test_an_iteration_cut_short_says_so_and_keeps_its_best_iterate(follower):
    game = small_game(0, states=12)
    plan, iterates = (
        approximate_value_iteration(game, follower, 4),
        printed_iterates(game, follower, 4),
    )
    values = [reference.start_value(game.to_arrays(), c, follower) for c in iterates]
    assert (plan.stopped, plan.converged, plan.sweeps) == ("budget", False, 4)
    assert plan.value == pytest.approx(max(values), abs=1e-9)


@pytest.mark.parametrize(
    "follower", [Follower(), Follower("boltzmann", 1e9), Follower("epsilon-greedy", epsilon=0)]
)
def test_a_perfect_follower_gets_the_joint_optimum(follower):
    game = maze_maker(size=4)
    for planner in (approximate_value_iteration, plan_commitment):
        assert planner(game, follower).value == pytest.approx(game.optimal_value, abs=1e-6)


@pytest.mark.parametrize(
    ("follower", "aware", "joint"), [(Follower("boltzmann", 1), 0.87, 0.51), (GREEDY, 1.57, 1.31)]
)
def test_the_maze_has_the_values_that_a_separate_prototype_found(follower, aware, joint):
    game = maze_maker()
    assert approximate_value_iteration(game, follower).value == pytest.approx(aware, abs=0.005)
    assert commitment_value(game, game.best_commitment(), follower) == pytest.approx(
        joint, abs=0.005
    )


@both
def test_the_search_finds_the_best_commitment_where_the_iteration_misses_it(follower):
    missed = 0
    for seed in range(23, 27):  # Algorithm 2 misses in game 24, and Algorithm 3 in 25
        game = small_game(seed, states=4)
        best = reference.best_value(game.to_arrays(), follower)
        missed += approximate_value_iteration(game, follower).value < best - 1e-9
        assert plan_commitment(game, follower).value == pytest.approx(best, abs=1e-9)
    assert missed


@both
def test_no_single_change_improves_a_converged_plan(follower):
    game = small_game(1, states=20)
    plan, arrays = plan_commitment(game, follower), game.to_arrays()
    assert plan.converged
    for state, action in product(range(20), range(3)):
        changed = np.where(np.arange(20) == state, action, plan.commitment)
        assert reference.start_value(arrays, changed, follower) <= plan.value + 1e-9


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([BOLTZMANN, GREEDY]), st.integers(0, 10))
def test_a_small_budget_is_kept_and_reported_and_loses_nothing(seed, follower, budget):
    game = random_game(12, 3, seed=seed)
    plan, printed = (
        plan_commitment(game, follower, budget),
        approximate_value_iteration(game, follower),
    )
    assert plan.value == pytest.approx(
        reference.start_value(game.to_arrays(), plan.commitment, follower)
    )
    assert plan.value >= max(
        printed.value, commitment_value(game, game.best_commitment(), follower)
    )
    assert plan.stopped == "budget"
    assert plan.evaluations <= printed.evaluations + 2 + budget


def test_the_estimated_gains_are_the_derivative_for_a_boltzmann_follower():
    """Where action 1 is a hair from action 0, the first order is all there is."""
    transitions, rewards = mdps.random_game(np.random.default_rng(0), 6, 2, 3)
    transitions[:, 1] = transitions[:, 0] + 1e-5 * (transitions[:, 1] - transitions[:, 0])
    game, stay = Game(transitions, rewards, 0.9), np.zeros(6, int)
    values = [
        reference.start_value(game.to_arrays(), c, BOLTZMANN) for c in [stay, *np.eye(6, dtype=int)]
    ]
    gains = estimated_gains(game, BOLTZMANN, stay)[:, 1]
    assert gains == pytest.approx(np.subtract(values[1:], values[0]), rel=5e-3)


@both
@pytest.mark.parametrize(
    "game",
    [
        random_game(1, seed=0),
        random_game(3, 1, seed=0),
        random_game(3, discount=0, seed=0),
        small_game(0).with_rewards([0] * 5),
    ],
)
def test_games_in_which_no_choice_matters_converge(game, follower):
    for plan in (approximate_value_iteration(game, follower), plan_commitment(game, follower)):
        assert plan.converged
        assert plan.value == pytest.approx(game.optimal_value)


def fork(at_s2, rewards):
    """Figures A.1.5 and A.1.6: the follower picks s1 or s2, and `at_s2[a][b]` comes after s2.

    The proofs leave out the discount, so each reward is raised to undo it. Returns the games that
    start in s0 and in s2, the second with values twice those of the proofs.
    """
    successors = np.full((7, 2, 2), 6)
    successors[0], successors[2] = [1, 2], at_s2
    scaled = np.multiply(rewards, [1, 2, 2, 4, 4, 4, 0])
    return [Game(np.eye(7)[successors], scaled, 0.5, start) for start in (0, 2)]


def test_no_commitment_dominates_for_a_boltzmann_follower():
    """A.1.7, with f = exp(β ·)."""
    x, y, follower = 4, 1, Follower("boltzmann", beta=0.5)
    at_s0, at_s2 = fork([[3, 3], [4, 4]], [0, x, 0, y, 0, 0, 0])
    fx, fy, f0 = np.exp(0.5 * np.array([x, y, 0]))
    values = [commitment_value(at_s0, [a] * 7, follower) for a in (0, 1)]
    assert values == pytest.approx([(x * fx + y * fy) / (fx + fy), x * fx / (fx + f0)])
    assert [plan_commitment(game, follower).commitment[2] for game in (at_s0, at_s2)] == [1, 0]
    assert approximate_value_iteration(at_s0, follower).value == pytest.approx(values[0])


@pytest.mark.parametrize("epsilon", [0.1, 0.5, 0.9])
def test_no_commitment_dominates_for_an_epsilon_greedy_follower(epsilon):
    """A.1.8. A slip in s2 has probability ε/2, so the printed values call for this penalty."""
    delta, follower, kept = 0.05, Follower("epsilon-greedy", epsilon=epsilon), 1 - epsilon / 2
    penalty = (2 - delta) * (2 - epsilon) / epsilon
    at_s0, at_s2 = fork([[3, 4], [5, 5]], [0, 1, 0, 2, -penalty, 0, 0])
    values = [commitment_value(game, [a] * 7, follower) for game in (at_s0, at_s2) for a in (0, 1)]
    assert values == pytest.approx([delta * kept**2 + epsilon / 2, kept, 2 * delta * kept, 0])
    assert [plan_commitment(game, follower).commitment[2] for game in (at_s0, at_s2)] == [1, 0]


@pytest.mark.parametrize(
    ("planner", "arguments", "message"),
    [
        (plan_commitment, ["boltzmann"], "follower must be a Follower, got 'boltzmann'"),
        (plan_commitment, [GREEDY, -1], "evaluations must be a whole number"),
        (approximate_value_iteration, [GREEDY, 0], "sweeps must be a whole number"),
        (approximate_value_iteration, [Follower(len)], "need an optimal, Boltzmann or"),
    ],
)
def test_bad_arguments_are_named(planner, arguments, message):
    with pytest.raises(ValueError, match=message):
        planner(small_game(0), *arguments)
