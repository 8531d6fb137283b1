import numpy as np
import pytest
from scipy import stats

from counterplay.core.streams import Purpose, kernel_stream, stream
from counterplay.kernels import draws


@pytest.fixture
def rng():
    return kernel_stream(np.random.default_rng(0))


def test_uniform_is_numpys_sfc64():
    source = np.random.SFC64(7)
    state = source.state["state"]["state"].copy()
    expected = np.random.Generator(source).random(1000)
    assert [draws.uniform(state) for _ in range(1000)] == expected.tolist()


def test_purposes_and_gymnasiums_stream_differ():
    firsts = {stream(7, purpose).random() for purpose in Purpose}
    assert len(firsts | {np.random.default_rng(7).random()}) == len(Purpose) + 1


@pytest.mark.parametrize(
    ("draw", "arguments", "law"),
    [
        (draws.normal, (), stats.norm()),
        (draws.gamma, (0.1,), stats.gamma(0.1)),
        (draws.beta, (0.3, 2.0), stats.beta(0.3, 2)),
        (draws.gamma, (1.0,), stats.gamma(1)),
        (draws.gamma, (40.0,), stats.gamma(40)),
        (draws.beta, (1.0, 3.0), stats.beta(1, 3)),
        (draws.beta, (900.0, 1000.0), stats.beta(900, 1000)),
    ],
)
def test_draws_have_their_law(rng, draw, arguments, law):
    assert stats.kstest([draw(rng, *arguments) for _ in range(20_000)], law.cdf).pvalue > 1e-3


def test_argmax_is_uniform_over_ties(rng):
    values = np.array([1.0, 3, 0, 3, 3, 2])
    counts = np.bincount([draws.argmax(rng, values) for _ in range(6000)], minlength=6)
    assert counts[[0, 2, 5]].sum() == 0
    assert stats.chisquare(counts[[1, 3, 4]]).pvalue > 1e-3


def test_categorical_never_draws_a_zero(rng):
    short = np.array([0, 0.3, 0, 0.3, 0])
    assert {draws.categorical(rng, short) for _ in range(200)} == {1, 3}
