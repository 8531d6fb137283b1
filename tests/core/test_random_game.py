import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from counterplay.core import Dynamics, influence, maze_maker, random_game
from tests.reference import mdps


def test_the_default_game_has_the_papers_distributions():
    game = random_game(seed=0)
    rows = game.to_arrays()["transitions"]
    assert (game.shape, game.discount, game.start[0]) == ((200, 4, 4), 0.9, 1)
    assert rows[0] == pytest.approx(1 / 200)
    assert game.transitions.data.min() >= 1e-12
    assert stats.kstest(game.rewards, stats.beta(0.5, 0.7).cdf).pvalue > 1e-3
    squares = (rows[1:] ** 2).sum(axis=-1).ravel()  # Dirichlet(α): mean (α + 1) / (Sα + 1)
    assert squares.mean() == pytest.approx((1 + 1 / 200) / 2, abs=4 * stats.sem(squares))


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 3))
def test_influence_is_its_definition(seed, actions, moves):
    rows, _ = mdps.random_game(np.random.default_rng(seed), 4, actions, moves)
    leader = abs(rows[:, :, None] - rows[:, None]).sum(axis=-1).max()
    follower = abs(rows[:, :, :, None] - rows[:, :, None]).sum(axis=-1).max()
    assert influence(Dynamics(rows, 0.9)) == pytest.approx((leader, follower))


def test_either_agent_can_redirect_all_of_the_maze_but_its_slips():
    assert influence(maze_maker(size=3, slip=0.1)) == pytest.approx((1.2, 1.2))


@pytest.mark.parametrize("limits", [(0, 2), (2, 0), (0.3, 1.5), (1, 1)])
def test_a_limit_on_influence_is_kept_and_nearly_reached(limits):
    gaps = np.subtract(limits, influence(random_game(40, (3, 2), limits, seed=1)))
    assert (gaps > -1e-9).all()
    assert (gaps < 0.02).all()
