"""The Bayesian regret of the Bayes-optimal policy in Bernoulli bandits, in three ways.

It is E[max θ] / (1 − γ) less the policy's discounted return (Definition IV.3.3). A policy that
stops learning after T pulls loses at most γ^T / (1 − γ) · (E[max θ] − max E[θ]) more.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import special

import counterplay.kernels.methods  # noqa: F401
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.minimax.bernoulli.gittins import (
    GittinsPolicy,
    lookahead,
    return_to_prior,
    stopping_values,
)
from counterplay.core.minimax.bernoulli.priors import NEGLIGIBLE, beta_priors
from counterplay.core.streams import Purpose, agent_stream, kernel_stream, stream
from counterplay.kernels.compiling import kernel, lean_kernel
from counterplay.kernels.draws import KernelStream, uniform

MAX_JOINT_DEPTH = 400  # pulls, for 180 MB
MAX_WORK = 2e11  # posteriors to visit
MAX_SIMULATED = 10**10  # episodes × steps × arms


class BanditRegret(NamedTuple):
    """A Bayesian regret.

    Attributes:
        bound: The most by which truncation and integration can have moved it.
        standard_error: Of a simulation; else 0.
    """

    regret: float
    bound: float
    standard_error: float = 0.0


def two_armed_regret(
    prior: ArrayLike, discount: float, *, tolerance: float = NEGLIGIBLE
) -> BanditRegret:
    """By dynamic programming over both arms' counts. It errs upwards, within `tolerance`.

    Args:
        prior: A pair (a, b) for both arms, or one for each.
    """
    prior, discount = beta_priors(prior, 2), checks.discount(discount)
    if (depth := lookahead(discount, tolerance)) > MAX_JOINT_DEPTH:
        raise ValueError(
            f"discount={discount} with tolerance={tolerance:g} looks {depth:,} pulls ahead, above "
            f"the limit of {MAX_JOINT_DEPTH}; use bandit_regret"
        )
    return _against_the_oracle(prior, discount, depth, _joint_value(prior, discount, depth))


def bandit_regret(
    prior: ArrayLike, discount: float, arms: int | None = None, *, tolerance: float = NEGLIGIBLE
) -> BanditRegret:
    """For any number of arms, by Whittle's integral over single arms, within `tolerance`.

    Args:
        prior: A pair (a, b) for each arm, or one for all `arms`, which are 2 by default.
    """
    prior, discount = beta_priors(prior, arms), checks.discount(discount)
    check_work(len(np.unique(prior, axis=0)), discount, tolerance)
    depth = lookahead(discount, tolerance)
    slack = tolerance * (1 - _worth_of_knowing(prior)[1])  # what the truncation leaves
    return _against_the_oracle(prior, discount, depth, *_whittle(prior, discount, depth, slack))


def simulated_regret(
    prior: ArrayLike,
    discount: float,
    arms: int | None = None,
    *,
    episodes: int = 100_000,
    seed: int | None = 0,
) -> BanditRegret:
    """The mean discounted gap of the Gittins policy, on arms drawn from the prior."""
    prior, discount = beta_priors(prior, arms), checks.discount(discount)
    horizon = lookahead(discount, NEGLIGIBLE)
    episodes = checks.integer(
        "episodes", episodes, 2, min(MAX_SIMULATED // (horizon * len(prior)), 10**7)
    )
    indices = min(episodes * horizon, len(np.unique(prior, axis=0)) * horizon**2 / 2)
    if (work := indices * horizon**2 / 2) > MAX_WORK:
        raise ValueError(
            f"discount={discount} with episodes={episodes} visits up to {work:.1e} posteriors, "
            f"above the limit of {MAX_WORK:.0e}; use bandit_regret"
        )
    policy = GittinsPolicy.of(prior, discount, NEGLIGIBLE, agent_stream(seed))
    instances, noise = stream(seed, Purpose.INSTANCE), kernel_stream(stream(seed, Purpose.NOISE))
    regrets = np.zeros(episodes)
    for batch in np.array_split(regrets, 1 + episodes // 1000):
        means = instances.beta(prior[:, 0], prior[:, 1], (len(batch), len(prior)))
        _play(policy, means, means.max(axis=1, keepdims=True) - means, horizon, noise, batch)
    error = regrets.std(ddof=1) / episodes**0.5
    bound = (discount**horizon + NEGLIGIBLE) / (1 - discount)  # the steps cut off, and the indices
    return BanditRegret(float(regrets.mean()), bound, float(error))


def check_work(integrals: int, discount: float, tolerance: float) -> None:
    """Refuse to work out W(λ) for too many arms. Each takes about 1/√(tolerance (1 − γ)) λs."""
    checks.number("tolerance", tolerance, 1e-9, 1)
    work = integrals * lookahead(discount, tolerance) ** 2 / 2 / (tolerance * (1 - discount)) ** 0.5
    if work > MAX_WORK:
        raise ValueError(
            f"discount={discount} with tolerance={tolerance:g} visits about {work:.1e} posteriors, "
            f"above the limit of {MAX_WORK:.0e}; lower the discount or raise the tolerance"
        )


def _against_the_oracle(
    prior: Floats, discount: float, depth: int, value: float, error: float = 0.0
) -> BanditRegret:
    best, advantage = _worth_of_knowing(prior)
    truncation = discount**depth / (1 - discount) * advantage
    return BanditRegret(max(best / (1 - discount) - value, 0.0), truncation + error)


def _worth_of_knowing(prior: Floats) -> tuple[float, float]:
    """E[max θ], and by how much it exceeds max E[θ]."""
    a, b = prior.T
    means = a / (a + b)
    reach = 8 * np.sqrt(means * (1 - means) / (a + b + 1)) + 20 / (a + b)
    edges = np.unique([means - reach, means, means + reach])  # so that no narrow prior is missed
    below, *_ = scipy.integrate.quad(
        lambda x: special.betainc(a, b, x).prod(),
        0,
        1,
        points=edges[(edges > 0) & (edges < 1)],
        epsabs=1e-12,
        epsrel=0,
        limit=1000,
        full_output=True,
    )
    return 1 - below, max(1 - below - float(means.max()), 0.0)


def _whittle(prior: Floats, discount: float, depth: int, tolerance: float) -> tuple[float, float]:
    """The optimal return ∫ (1 − Π_k g_k(λ)) dλ / (1 − γ), and a bound on its error.

    g_k(λ) = E γ^τ, for the time τ at which arm k is left if it costs λ. It rises with λ, and W
    gives its exact mean over an interval. Grüss's inequality bounds how far the product of such
    means is from the mean of the product, and the intervals with the highest bounds are halved.
    """
    distinct, tables = np.unique(prior, axis=0, return_inverse=True)
    charges, values = np.empty(0), np.empty((len(distinct), 2, 0))
    added = np.linspace(0, 1, 17)
    while True:
        more = np.array([stopping_values(a, b, discount, added, depth) for a, b in distinct])
        charges = np.append(charges, added)
        order = charges.argsort()
        charges, values = charges[order], np.append(values, more, axis=2)[..., order]
        widths = np.diff(charges)
        product, mean, errors = np.ones(len(charges)), np.ones(len(widths)), np.zeros(len(widths))
        for worth, pulls in values[tables.ravel()]:
            own, own_mean = 1 - (1 - discount) * pulls, 1 + (1 - discount) * np.diff(worth) / widths
            errors = errors * own_mean + np.diff(product) * np.diff(own) / 4
            product, mean = product * own, mean * own_mean
        errors = abs(errors) * widths / (1 - discount)
        if errors.sum() <= tolerance:
            return float(((1 - mean) * widths).sum() / (1 - discount)), float(errors.sum())
        added = (charges[:-1] + widths / 2)[errors >= errors.mean() * 0.99]


@kernel
def _joint_value(prior: Floats, discount: float, depth: int) -> float:
    """The best return of a policy that keeps to one arm after `depth` pulls.

    A layer holds the states after n pulls: for each number of pulls of the first arm, a block
    `[its successes, the second arm's successes]`.
    """
    a1, b1, a2, b2 = prior[0, 0], prior[0, 1], prior[1, 0], prior[1, 1]
    size = (depth + 1) * (depth + 2) * (depth + 3) // 6
    layer, later = np.empty(size), np.empty(size)
    for n in range(depth, -1, -1):
        layer, later = later, layer
        here, there = 0, 0
        for first in range(n + 1):
            width, share = n - first + 1, 1 / (a2 + b2 + n - first)
            beyond = there + (first + 1) * (width + 1)  # the next block of the later layer
            for wins in range(first + 1):
                p, row = (a1 + wins) / (a1 + b1 + first), layer[here : here + width]
                here += width
                if n == depth:
                    for other in range(width):
                        row[other] = max(p, (a2 + other) * share) / (1 - discount)
                    continue
                lost, won = later[beyond + wins * width :], later[beyond + (wins + 1) * width :]
                second = later[there + wins * (width + 1) :]
                for other in range(width):
                    q = (a2 + other) * share
                    row[other] = max(
                        p + discount * (p * won[other] + (1 - p) * lost[other]),
                        q + discount * (q * second[other + 1] + (1 - q) * second[other]),
                    )
            there = beyond
    return layer[0]


@lean_kernel
def _play(
    policy: GittinsPolicy,
    means: Floats,
    gaps: Floats,
    horizon: int,
    noise: KernelStream,
    regrets: Floats,
) -> None:
    """Add each episode's discounted gaps to `regrets[episode]`."""
    for episode in range(len(means)):
        return_to_prior(policy)
        weight = 1.0
        for t in range(horizon):
            arm = policy.act(t)
            policy.observe(t, arm, 1.0 if uniform(noise) < means[episode, arm] else 0.0)
            regrets[episode] += weight * gaps[episode, arm]
            weight *= policy.discount
