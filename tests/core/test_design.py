"""Bayesian regret, the searches that maximise it, and the test loss."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from counterplay.core import (
    ChoiceFamily,
    MazeFamily,
    environment_regret,
    maximin_environment,
    maximin_walls,
)
from counterplay.core.design import perturbed
from counterplay.core.design.holdout import Holdout
from tests.reference import design as slow
from tests.reference.mdps import optimal_q, policy_values, random_mdp

seeds = st.integers(0, 10**6)


def tiny_families(count):
    return [slow.tiny_family(np.random.default_rng(seed)) for seed in range(count)]


@given(seeds, st.integers(1, 6), st.integers(1, 3), st.integers(1, 17), st.floats(0, 0.95))
def test_bayesian_regret_is_that_of_plain_solves(seed, states, actions, count, discount):
    rng = np.random.default_rng(seed)
    transitions, _ = random_mdp(rng, states, actions)
    samples, start = rng.normal(size=(count, states)), rng.dirichlet(np.ones(states))
    expected = slow.regret(transitions, samples, discount, start)
    found = environment_regret(transitions, samples, discount, start)
    assert found == pytest.approx(expected, abs=3e-4)


def test_bayesian_regret_is_the_least_mean_loss_of_any_policy():
    for choices, samples in tiny_families(5):
        found = environment_regret(choices[:, 0].tolist(), samples.tolist(), 0.9)
        assert found == pytest.approx(slow.all_regrets(choices, samples, 0.9).flat[0], abs=1e-4)


def test_a_fork_between_two_rewards_loses_half_of_the_value():
    fork = np.eye(3)[[[1, 2], [1, 1], [2, 2]]]
    assert environment_regret(fork, [[0, 1, 0], [0, 0, 1]], 0.9) == pytest.approx(4.5)
    assert environment_regret(fork, [[0, 1, 0], [0, 0, 1]], 0.9, start=1) == pytest.approx(
        0, abs=1e-9
    )
    assert environment_regret(fork, [[2, 2, 2], [5, 5, 5]], 0.9) == 0


def test_value_iteration_is_algorithm_7_sweep_by_sweep():
    for choices, samples in tiny_families(20):
        sweep = slow.extended_value_iteration(choices, samples, 0.9)
        for n in range(1, 16):
            found = maximin_environment(choices, samples, 0.9, method="value-iteration", sweeps=n)
            assert sweep(found.choice) < 1e-12
        expected = slow.all_regrets(choices, samples, 0.9)[*found.choice]
        assert found.bayesian_regret == pytest.approx(expected, abs=1e-4)


def test_algorithm_7_says_whether_it_settled():
    verdicts = set()
    for choices, samples in tiny_families(20):
        found, later = (
            maximin_environment(choices, samples, 0.9, method="value-iteration", sweeps=sweeps)
            for sweeps in (1, 300)
        )
        assert not found.converged
        verdicts.add(later.converged)
    assert verdicts == {True, False}


def test_local_search_ends_at_a_local_optimum_close_to_brute_force():
    shares = []
    for choices, samples in tiny_families(100):
        regrets = slow.all_regrets(choices, samples, 0.9)
        found = maximin_environment(choices, samples, 0.9)
        printed = maximin_environment(choices, samples, 0.9, method="value-iteration")
        assert found.converged
        assert found.bayesian_regret == pytest.approx(regrets[*found.choice], abs=1e-4)
        assert found.bayesian_regret >= printed.bayesian_regret
        for state in range(4):
            line = regrets[*found.choice[:state], :, *found.choice[state + 1 :]]
            assert line.max() <= found.bayesian_regret + 1e-4
        shares.append(found.bayesian_regret / regrets.max())
    assert np.mean(shares) >= 0.98


def test_an_impatient_search_does_not_claim_to_have_converged():
    choices, samples = tiny_families(1)[0]
    assert not maximin_environment(choices, samples, 0.9, patience=1).converged


def test_a_family_brings_its_own_start():
    choices, samples = tiny_families(1)[0]
    found = maximin_environment(ChoiceFamily(choices, start=2), samples, 0.9)
    expected = slow.regret(slow.member(choices, found.choice), samples, 0.9, np.eye(4)[2])
    assert found.bayesian_regret == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"choices": np.ones((4, 3, 2, 4))}, "choices"),
        ({"choices": np.full((4, 3, 2, 5), 0.2)}, r"\(S, C, A, S\)"),
        ({"reward_samples": np.zeros((3, 5))}, "reward_samples"),
        ({"reward_samples": np.zeros((0, 4))}, "reward_samples"),
        ({"reward_samples": [[0, 0, np.nan, 0]]}, "reward_samples"),
        ({"discount": 1}, "discount"),
        ({"start": 4}, "start"),
        ({"method": "best"}, "method"),
        ({"sweeps": 0}, "sweeps"),
    ],
)
def test_bad_arguments_are_named(change, message):
    choices, samples = tiny_families(1)[0]
    arguments = {"choices": choices, "reward_samples": samples, "discount": 0.9}
    with pytest.raises(ValueError, match=message):
        maximin_environment(**arguments | change)


def maze_regret(family, design, samples):
    transitions = family.transitions(design).toarray().reshape(family.states, 5, -1)
    return slow.regret(transitions, samples, 0.9, family.start)


def test_the_wall_search_finds_the_best_small_maze_and_keeps_to_the_rules():
    family = MazeFamily([[0, 0, 0], [0, 0, 0], [0, 0, 1]], start=(2, 1))
    samples = np.random.default_rng(0).uniform(-1, 1, (7, 9))
    designs = [(a, 0, *rest, 0) for a, *rest in itertools.product((0, 1), repeat=7)]
    best = max(maze_regret(family, design, samples) for design in designs)
    found = maximin_walls(family, samples, 0.9, seed=0, evaluations=300)
    assert tuple(found.choice) in designs
    assert found.bayesian_regret == pytest.approx(best, abs=1e-4)
    assert maze_regret(family, found.choice, samples) == pytest.approx(best, abs=1e-4)


@pytest.mark.slow
def test_the_wall_search_beats_as_many_random_mazes_on_average():
    family, gains = MazeFamily(np.zeros((7, 7))), []
    for seed in range(8):
        samples = np.random.default_rng(seed).uniform(-1, 1, (7, 49))
        searched, drawn = (
            maximin_walls(family, samples, 0.9, seed, method=method).bayesian_regret
            for method in ("annealing", "random")
        )
        assert drawn >= environment_regret(family.transitions(family.base()), samples, 0.9)
        gains.append(searched - drawn)
    assert np.mean(gains) > 0


@given(seeds, st.integers(1, 12), st.floats(0, 2))
def test_perturbed_rows_are_distributions_within_the_radius(seed, states, radius):
    rng = np.random.default_rng(seed)
    base, _ = perturbed.random_model(states, 2, rng)
    choices = perturbed.perturbed_choices(base, 5, radius, rng)
    distances = abs(choices - base.toarray().reshape(states, 1, 2, states)).sum(axis=3)
    assert choices.min() >= 0
    assert np.allclose(choices.sum(axis=3), 1)
    assert not distances[:, 0].any()
    assert distances.max() <= radius + 1e-12


@given(seeds)
def test_the_test_loss_is_that_of_plain_solves(seed):
    rng = np.random.default_rng(seed)
    members = [random_mdp(rng, 5, 3)[0] for _ in range(3)]
    (truth, estimate), start = rng.normal(size=(2, 5)), rng.dirichlet(np.ones(5))
    holdout = Holdout(sparse.csr_array(np.reshape(members, (-1, 5))), 3, truth, 0.9, start)
    for member, loss, flat in zip(
        members, holdout.losses(estimate), holdout.losses(np.ones(5)), strict=True
    ):
        best = optimal_q(member, truth, 0.9).max(axis=1)
        greedy = np.eye(3)[optimal_q(member, estimate, 0.9).argmax(axis=1)]
        for found, policy in (loss, greedy), (flat, np.full((5, 3), 1 / 3)):
            expected = start @ (best - policy_values(member, truth, 0.9, policy))
            assert found == pytest.approx(expected, abs=1e-5)
    assert not holdout.losses(3 * truth + 1).any()
