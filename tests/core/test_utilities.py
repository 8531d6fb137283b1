import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterplay.core import AssumptionWarning, Catalogue, Utility


def test_the_values_of_proposition_v_4_1():
    catalogue = Catalogue([0.8, 0.7])
    assert catalogue.click_rates == pytest.approx([0.88, 0.77])
    assert catalogue.best - catalogue.with_rates([1, 0.77]).utilities == pytest.approx(
        [0.072, 0.1575]
    )


def test_the_desired_rate_is_clipped_and_floored():
    assert Utility().desired_rate([0, 0.5, 0.99]) == pytest.approx([0.2, 0.55, 1])
    assert Utility(floor=0).desired_rate(0) == 0
    assert Utility("product").desired_rate([0, 0.5]).tolist() == [1, 1]


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.floats(0.1, 50), st.floats(0, 1))
def test_no_rate_beats_the_best_one(penalty, mean):
    utility = Utility(penalty=penalty)
    assert utility(np.linspace(0, 1, 999), mean).max() <= utility.best_value(mean) + 1e-12


def test_a_users_best_rate_is_found_numerically():
    with warnings.catch_warnings(action="error"):
        utility = Utility(lambda s, mean: mean - (s - 0.3 - mean**2 / 2) ** 2)
    means = np.random.default_rng(0).random(20)
    assert utility.best_rate(means) == pytest.approx(0.3 + means**2 / 2, abs=1e-5)


@pytest.mark.parametrize(
    ("function", "assumption"),
    [
        (lambda s, mean: s * mean + (s > 0.4), "A1"),
        (lambda s, mean: s + mean**0.5, "A1"),
        (lambda s, mean: s * (1.1 - mean), "A2"),
        (lambda s, mean: mean - min(abs(s - 0.9) + 0.5 - mean, abs(s - 0.3)), "A3"),
        (lambda s, mean: s * mean - 5 * (s - mean) ** 2, "A3"),
    ],
)
def test_a_broken_assumption_is_named(function, assumption):
    with pytest.warns(AssumptionWarning) as caught:
        Utility(function)
    assert {str(warning.message).split()[2] for warning in caught} == {f"{assumption}:"}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Catalogue([0.5, 1.2]), r"means\[1\] must be from 0 to 1, got 1.2"),
        (lambda: Catalogue([0.5, 0.2], [0.1, -1]), r"click_rates\[1\] must be from 0 to 1"),
        (lambda: Catalogue([0.5, 0.2], [0.1] * 3), "click_rates has 3 entries, but means has 2"),
        (lambda: Utility("linear"), "unknown utility"),
        (lambda: Utility(lambda s, mean: s / mean), r"utility\(1, 0\) raised ZeroDivisionError"),
        (lambda: Utility(lambda s, mean: np.nan), "must be a finite number"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_utilities_are_equal_when_their_terms_are():
    assert len({Utility(), Utility("penalised", 5), Utility(floor=0.3), Utility("product")}) == 3
    assert Utility("product") != Utility(lambda rate, mean: rate * mean)
