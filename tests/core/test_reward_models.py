"""Soft experts, features, rewards on actions, sparse priors and mazes, against quadrature."""

import numpy as np
import pytest
from scipy import stats

from counterplay.core import MixingWarning, SparsePrior, sample_rewards, soft_policy
from tests.reference import lakes
from tests.reference.posteriors import assert_matches, grid, moments, simplex_grid

pytestmark = pytest.mark.slow

RNG = np.random.default_rng(5)
FEW = [(RNG.dirichlet([0.3] * 3, (3, 2)), RNG.poisson(2, (3, 2)) * [2, 1]) for _ in range(2)]
MANY = [(transitions, 4 * counts) for transitions, counts in FEW]
PAIR = [(RNG.dirichlet([0.5] * 2, (2, 2)), np.array([[5, 2], [1, 3]]))]
MAZES = [
    (np.eye(3)[[[0, 1, 0], [0, 2, 1], [1, 2, 2]]], np.array([[1, 2, 0], [0, 3, 1], [1, 0, 2]])),
    (np.eye(3)[[[2, 1, 0], [0, 2, 1], [1, 0, 2]]], np.array([[2, 0, 0], [0, 1, 0], [1, 0, 1]])),
]


def middles(count, low=0, high=1):
    return low + (high - low) * (np.arange(count) + 0.5) / count


def normal(count, size):
    points = grid(middles(count, -4.5, 4.5), size)
    return points, -(points**2).sum(axis=1) / 2


def sparse(count, low, high, zero_chance):
    points = grid(np.append(0, middles(count, low, high)), 3)
    return points, np.log(np.where(points == 0, zero_chance, (1 - zero_chance) / count)).sum(axis=1)


@pytest.mark.parametrize("shown", [FEW[:1], FEW])
def test_a_soft_expert(shown):
    points, prior = normal(22, 3)
    posterior = sample_rewards(shown, 0.6, 1.5, 4000, 0, expert="soft")
    assert_matches(posterior, moments(shown, 0.6, points, [1.5], prior, soft=True))


def test_a_soft_expert_with_an_inferred_beta():
    (points, prior), betas = normal(40, 2), stats.expon(scale=2).ppf(middles(60))
    posterior = sample_rewards(PAIR, 0.6, None, 6000, 0, expert="soft", beta_mean=2)
    assert_matches(posterior, moments(PAIR, 0.6, points, betas, prior, soft=True))


def test_a_soft_expert_in_a_box():
    posterior = sample_rewards(FEW, 0.6, 3, 4000, 0, expert="soft", prior=(-1, 2))
    assert_matches(posterior, moments(FEW, 0.6, grid(middles(24, -1, 2), 3), [3], soft=True))


@pytest.mark.parametrize("expert", ["boltzmann", "soft"])
@pytest.mark.parametrize("shape", [(3, 2), (3, 2, 2)])
def test_features(expert, shape):
    features, (points, prior) = np.random.default_rng(1).normal(size=shape), normal(120, 2)
    posterior = sample_rewards(FEW, 0.6, 1, 4000, 0, expert=expert, features=features)
    model = {"soft": expert == "soft", "features": features.reshape(3, -1, 2)}
    assert_matches(posterior, moments(FEW, 0.6, points, [1], prior, **model))
    assert posterior.rewards[7] == pytest.approx(features @ posterior.weights[7])


@pytest.mark.parametrize("expert", ["boltzmann", "soft"])
def test_rewards_on_state_and_action(expert):
    points, prior = normal(14, 4)
    posterior = sample_rewards(PAIR, 0.6, 1, 4000, 0, expert=expert, reward_on="state-action")
    model = {"soft": expert == "soft", "features": np.eye(4).reshape(2, 2, 4)}
    assert_matches(posterior, moments(PAIR, 0.6, points, [1], prior, **model))


def test_many_steps_on_the_simplex():
    posterior = sample_rewards(MANY, 0.6, 8, 4000, 0)
    assert_matches(posterior, moments(MANY, 0.6, simplex_grid(90), [8]))


def test_many_steps_with_an_inferred_beta():
    posterior = sample_rewards(MANY, 0.6, None, 12_000, 0, beta_mean=6)
    betas = stats.expon(scale=6).ppf(middles(120))
    assert_matches(posterior, moments(MANY, 0.6, simplex_grid(30), betas))


def test_mazes_in_a_box():
    posterior = sample_rewards(MAZES, 0.6, 3, 4000, 0, "metropolis", prior=(-1, 2))
    assert_matches(posterior, moments(MAZES, 0.6, grid(middles(30, -1, 2), 3), [3]))


@pytest.mark.parametrize("shown", [MAZES, FEW])
def test_a_sparse_prior(shown):
    points, prior = sparse(28, -2, 1, 0.6)
    posterior = sample_rewards(shown, 0.6, 3, 6000, 0, prior=SparsePrior(-2, 1, 0.6))
    assert_matches(posterior, moments(shown, 0.6, points, [3], prior))


def test_mazes_with_a_sparse_prior_and_an_inferred_beta():
    (points, prior), betas = sparse(12, -1, 1, 0.8), stats.expon(scale=4).ppf(middles(40))
    posterior = sample_rewards(MAZES, 0.6, None, 4000, 0, prior="sparse", beta_mean=4)
    assert_matches(posterior, moments(MAZES, 0.6, points, betas, prior))


def test_the_default_mixes_on_logs_from_the_lake_and_the_warnings_advice_holds():
    lake = lakes.lake()
    shown = [(lake, lakes.counts(lakes.logs(lakes.noisy_expert(lake, 0.95), 300, 0)))]
    with pytest.warns(MixingWarning, match="more than samples=64"):
        sample_rewards(shown, 0.95, samples=64, seed=0)
    assert sample_rewards(shown, 0.95, seed=0).r_hat <= 1.05


def test_a_posteriors_policy_is_the_mean_of_its_samples_policies():
    posterior = sample_rewards(FEW, 0.6, 2, seed=0, expert="soft")
    each = [soft_policy(MAZES[0][0], 2 * rewards, 0.6) for rewards in posterior.rewards[-20:]]
    assert posterior.policy(MAZES[0][0], 20) == pytest.approx(np.mean(each, axis=0), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"expert": "perfect"}, "expert"),
        ({"features": np.ones((4, 2))}, r"features must have shape \(3, k\)"),
        ({"features": np.ones((3, 2)), "reward_on": "state-action"}, r"shape \(s, a, k\)"),
        ({"expert": "soft", "prior": "sparse"}, "a continuous prior"),
        ({"method": "metropolis", "prior": (0, 1)}, "metropolis"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        sample_rewards(FEW, 0.6, **options)
