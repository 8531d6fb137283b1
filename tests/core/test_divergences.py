import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from counterplay.core import Arms
from counterplay.core.divergences import beta_quantile, divergence_bound, normal_quantile

tails = st.floats(-40, -0.01).map(np.exp)
counts = st.floats(0, 16).map(np.exp)


@given(st.floats(0, 0.999), st.floats(1e-8, 0.02) | st.floats(0.02, 5))
def test_the_divergence_bound_is_where_the_limit_is_reached(p, limit):
    def divergence(q):
        return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)

    q = divergence_bound(p, limit)
    assert divergence(max(q - 1e-9, p)) <= limit <= divergence(min(q + 1e-9, 1))


@given(tails)
def test_normal_quantiles(tail):
    assert normal_quantile(tail) == pytest.approx(stats.norm.isf(tail), abs=1e-9)


@given(counts, counts, tails)
def test_beta_quantiles(a, b, tail):
    assert beta_quantile(a, b, tail) == pytest.approx(stats.beta.isf(tail, a, b), abs=1e-8)


def test_the_constant_of_lai_and_robbins():
    divergence = 0.25 * np.log(0.25 / 0.5) + 0.75 * np.log(0.75 / 0.5)
    assert Arms([0.5, 0.25, 0.5]).lai_robbins() == pytest.approx(0.25 / divergence)
    assert Arms([1, 0, -1], noise=2).lai_robbins() == pytest.approx(8 / 1 + 8 / 2)
    assert Arms([1, 0.3]).lai_robbins() == Arms([0.4, 0.4]).lai_robbins() == 0
