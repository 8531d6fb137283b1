import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterplay import core

CYCLE = [[0.5, 0.6, 0.2], [0.4, 0.5, 0.7], [0.8, 0.3, 0.5]]


@st.composite
def matrices(draw):
    """Entries on a coarse grid, so that ties and equalities are common."""
    arms = draw(st.integers(2, 5))
    gaps = np.triu(
        np.random.default_rng(draw(st.integers(0, 10**6))).integers(-4, 5, (arms, arms)), 1
    )
    return 0.5 + (gaps - gaps.T) / 8


@given(matrices())
def test_winners_meet_their_definitions(matrix):
    arms = range(len(matrix))
    beaten = [sum(matrix[a, b] > 0.5 for b in arms) for a in arms]
    borda = [sum(matrix[a, b] for b in arms if b != a) for a in arms]
    assert core.condorcet_winner(matrix) == next((a for a in arms if beaten[a] == arms[-1]), None)
    assert core.copeland_winners(matrix).tolist() == [a for a in arms if beaten[a] == max(beaten)]
    assert core.borda_winners(matrix).tolist() == [a for a in arms if borda[a] == max(borda)]
    mixture = core.von_neumann_winner(matrix)
    assert mixture.sum() == pytest.approx(1)
    assert (mixture @ matrix).min() >= 0.5 - 1e-9


@given(matrices())
def test_transitivity_meets_its_definitions(matrix):
    gaps = matrix - 0.5
    triples = itertools.permutations(range(len(matrix)), 3)
    chains = [(gaps[a, b], gaps[b, c], gaps[a, c]) for a, b, c in triples]
    chains = [chain for chain in chains if min(chain[:2]) > 0]
    assert core.is_transitive(matrix) == all(ac > 0 for _, _, ac in chains)
    assert core.satisfies_sst(matrix) == all(ac >= max(ab, bc) for ab, bc, ac in chains)
    assert core.satisfies_sti(matrix) == all(ac <= ab + bc for ab, bc, ac in chains)


@given(st.lists(st.floats(-5, 5), min_size=2, max_size=6))
def test_bradley_terry_satisfies_sst_and_sti(utilities):
    matrix = core.bradley_terry(utilities)
    assert core.satisfies_sst(matrix)
    assert core.satisfies_sti(matrix)


def test_a_cycle_is_mixed_in_proportion_to_the_opposite_edges():
    assert core.von_neumann_winner(CYCLE) == pytest.approx(np.array([0.2, 0.3, 0.1]) / 0.6)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0.5, 0.7], [0.4, 0.5]], r"P\[0, 1\] \+ P\[1, 0\] = 1.1"),
        ([[0.5, np.nan], [0.4, 0.5]], r"preferences\[0, 1\] must be finite"),
        ([[0.5, 1.2], [-0.2, 0.5]], "from 0 to 1, got 1.2"),
        ([[0.5, 0.5]], "square"),
        (CYCLE, "'copeland', 'borda' or 'von-neumann'"),
    ],
)
def test_bad_matrices_are_named(matrix, message):
    with pytest.raises(ValueError, match=message):
        core.arm_regrets(matrix)
