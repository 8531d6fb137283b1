from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterplay import core
from counterplay.core import Drift, Phases, bradley_terry, nonstationarity
from counterplay.core.dueling import drift
from tests.reference.changing_duels import measures


def by_round(schedule):
    return np.array([schedule.matrix_at(t) for t in range(schedule.horizon)])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(2, 4), st.sampled_from([1, 3, 10, 40, 300]), st.integers(0, 9999))
def test_phases_and_their_rounds_agree_with_brute_force(arms, phases, seed):
    rng = np.random.default_rng(seed)
    utilities = rng.normal(size=(phases, arms)) * rng.choice([0.3, 2, 8], (phases, 1))
    times = np.sort(rng.choice(np.arange(1, 400), phases - 1, replace=False))
    schedule = Phases(list(map(bradley_terry, utilities)), 400, times)
    expected = pytest.approx(measures(by_round(schedule)))
    assert astuple(nonstationarity(schedule)) == expected
    assert astuple(nonstationarity(by_round(schedule))) == expected


@pytest.mark.parametrize("seed", range(6))
def test_a_drift_agrees_with_brute_force_across_chunks(seed, monkeypatch):
    monkeypatch.setattr(drift, "_CHUNK", 9 * 37)
    schedule = Drift(np.random.default_rng(seed).normal(0, 3, (14, 3)), 1200, 83.7)
    found = nonstationarity(schedule)
    assert astuple(found) == pytest.approx(measures(by_round(schedule)))
    assert 0 < found.significant_switches <= found.winner_switches


def test_each_horizon_counts_a_significant_switch_as_brute_force_does():
    rounds = core.reversal_example(40)
    found = [nonstationarity(rounds[:n]).significant_switches for n in range(1, 41)]
    assert found == [measures(rounds[:n])[2] for n in range(1, 41)]
    assert set(found) == {0, 1}


def test_the_worked_examples():
    assert astuple(nonstationarity(core.reversal_example(101))) == (1, 1, 1, 1, 1)
    assert astuple(nonstationarity(core.bad_arms_example(100).tolist())) == (99, 0, 0, 99, 0)
    gaps = core.reversal_example(100)[:, 1, 0] - 0.5  # δ(1, 0), while arm 0 is played throughout
    assert (gaps.sum(), gaps.clip(0).sum()) == (0, 25)


def test_phases_are_measured_without_visiting_their_rounds():
    matrix = bradley_terry([0, 0.001])
    assert nonstationarity(Phases([matrix, matrix.T] * 3, 10**12)).significant_switches == 5
    assert nonstationarity(Phases([matrix, matrix.T] * 3, 10**7)).significant_switches == 0


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        ([bradley_terry([0, 1]), np.full((2, 2), 0.5)], "Condorcet winner, but round 1"),
        ([bradley_terry([0, 1]), bradley_terry([0, 1, 2])], r"matrices\[1\] has 3 arms"),
        ([bradley_terry([0, 1]), np.ones((2, 2))], r"matrices\[1\] must have P \+ Pᵀ = 1"),
        ([], "matrices must have shape"),
    ],
)
def test_bad_matrices_are_named(matrices, message):
    with pytest.raises(ValueError, match=message):
        nonstationarity(matrices)
