"""Nature's search for the Beta priors under which the Bayes-optimal policy regrets most."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.minimax.bernoulli.priors import NEGLIGIBLE, beta_priors
from counterplay.core.minimax.bernoulli.regret import bandit_regret, check_work

FAMILIES = ("symmetric", "shared", "free")
SEARCHED = (0.01, 100.0)  # the range of each parameter
MAX_FREE_ARMS = 5
_PRECISION = 0.002  # of the parameters' logarithms


class WorstBetaPrior(NamedTuple):
    """The end of a local search.

    Attributes:
        prior: `[arm, (a, b)]`.
        regret: The Bayesian regret under it, to within `bound`.
        converged: False if the evaluations ran out, or a parameter ended at the edge of its range.
    """

    prior: Floats
    regret: float
    bound: float
    converged: bool
    evaluations: int


def worst_beta_prior(
    discount: float,
    arms: int | None = None,
    *,
    family: str = "shared",
    start: ArrayLike = (1, 1),
    tolerance: float = NEGLIGIBLE,
    evaluations: int = 3000,
) -> WorstBetaPrior:
    """Climb the Bayesian regret by Nelder–Mead, over the logarithms of the parameters.

    The regret has a crease wherever two indices tie, and a simplex can collapse on one. So the
    search starts again from its result, until that gains no more than `tolerance`.

    Args:
        arms: By default as many as `start` has, or 2.
        family: `"symmetric"` is one Beta(a, a) for all arms, `"shared"` one Beta(a, b), and
            `"free"` gives each arm its own.
        start: A prior of the family.
    """
    discount, first = checks.discount(discount), beta_priors(start, arms, "start")
    checks.array("start", start, None, *SEARCHED)
    budget = checks.integer("evaluations", evaluations, 1)
    size = {"symmetric": 1, "shared": 2, "free": first.size}[
        checks.choice("family", family, FAMILIES)
    ]
    if (np.resize(first.ravel()[:size], first.shape) != first).any():
        raise ValueError(f"start must be in the family {family!r}, got {checks.shown(start)}")
    if family == "free":
        checks.integer("arms, for family='free',", len(first), 2, MAX_FREE_ARMS)
    check_work(min(budget, 40 * size) * max(size // 2, 1), discount, tolerance)

    def prior(point: Floats) -> Floats:
        return np.resize(np.exp(point), first.shape)

    def loss(point: Floats) -> float:
        return -bandit_regret(prior(point), discount, tolerance=tolerance).regret

    point, (low, high) = np.log(first.ravel()[:size]), np.log(SEARCHED)
    least, used, step, settled = np.inf, 0, 0.4, False
    while not settled and used < budget:
        inwards = np.diag(np.where(point > 0.5, -step, step))
        options = {"initial_simplex": [point, *(point + inwards)], "maxfev": budget - used}
        options |= {"xatol": _PRECISION, "fatol": tolerance}
        found = scipy.optimize.minimize(
            loss, point, method="Nelder-Mead", bounds=[(low, high)] * size, options=options
        )
        settled = found.success and least - found.fun <= tolerance
        point, least, used, step = found.x, found.fun, used + found.nfev, 0.1
    inside = low + _PRECISION < point.min() and point.max() < high - _PRECISION
    regret, bound, _ = bandit_regret(prior(point), discount, tolerance=tolerance)
    return WorstBetaPrior(prior(point), regret, bound, bool(settled and inside), used)
