"""Random MDPs, and perturbations of them (section II.6.2 and appendix B.2)."""

import numpy as np
from scipy import sparse

from counterplay.core.checks import Floats

CONCENTRATION = 1 / 45
NEGLIGIBLE = 1e-3  # of a row's largest chance: most entries are smaller, and hold 0.1% in all
_POOL = 4096


def random_rows(count: int, states: int, rng: np.random.Generator) -> sparse.csr_array:
    """`(count, S)`, draws from Dirichlet(1/45) without their negligible entries."""
    rows = rng.dirichlet(np.full(states, CONCENTRATION), count)
    rows *= rows >= NEGLIGIBLE * rows.max(axis=1, keepdims=True)
    return sparse.csr_array(rows / rows.sum(axis=1, keepdims=True))


def random_model(
    states: int, actions: int, rng: np.random.Generator
) -> tuple[sparse.csr_array, Floats]:
    """Transitions `(S·A, S)` of random rows, and rewards `[s]` from Beta(0.45, 0.6)."""
    return random_rows(states * actions, states, rng), rng.beta(0.45, 0.6, states)


def perturb(
    base: sparse.csr_array, count: int, radius: float, rng: np.random.Generator
) -> sparse.csr_array:
    """`(count·S·A, S)`: copies of `base`, each row within L1 distance `radius`, ρ, of its own.

    A row moves ρ/2 of the way to a random row. Those come from a pool, since drawing one for each
    row of 500 environments would take longer than solving them.
    """
    rows, states = base.shape
    pool = random_rows(min(4 * count * rows + 1, _POOL), states, rng)
    targets = (radius / 2 * pool)[rng.integers(pool.shape[0], size=count * rows)]
    return ((1 - radius / 2) * base)[np.tile(np.arange(rows), count)] + targets


def perturbed_choices(
    base: sparse.csr_array, options: int, radius: float, rng: np.random.Generator
) -> Floats:
    """`[s, c, a, s']`, in which choice 0 is the base."""
    states = base.shape[1]
    stack = np.vstack([base.toarray(), perturb(base, options - 1, radius, rng).toarray()])
    return stack.reshape(options, states, -1, states).swapaxes(0, 1)
