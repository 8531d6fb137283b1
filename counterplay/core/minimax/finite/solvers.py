"""The minimax-Bayes policy and the worst prior of a finite set of MDPs, by three methods.

Kleine Büning, Dimitrakakis, Eriksson, Grover and Jorge, "Minimax-Bayes Reinforcement Learning",
2023: Paper IV of the thesis.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.minimax.finite.centroids import Polytope
from counterplay.core.minimax.finite.policies import (
    TreePolicy,
    bayes_optimal,
    bayesian_regret,
    tree_of,
)
from counterplay.core.minimax.finite.restricted_game import RestrictedGame
from counterplay.core.minimax.finite.sets import MDPSet
from counterplay.core.minimax.finite.tree import costs_to_go, flows
from counterplay.core.streams import Purpose, stream

Found = tuple[TreePolicy, Floats, int]  # the policy, the prior and the iterations used

_POLICY_RATE, _PRIOR_RATE = 1.0, 1.0  # of GDA, in units of the largest gap


class Minimax(NamedTuple):
    """A solution of the game against nature, with its certificate.

    Attributes:
        regret: The policy's regret in its worst MDP.
        prior: `[m]`, the worst prior found. No policy has less than `regret − gap` under it.
        policy: The mixed policy, as one `TreePolicy` that randomises.
        converged: Whether the gap is within the tolerance.
    """

    regret: float
    prior: Floats
    gap: float
    policy: TreePolicy
    iterations: int
    converged: bool


def column_generation(mdps: MDPSet, tolerance: float, iterations: int, seed: int | None) -> Found:
    """Solve the game over the best responses so far, and respond to its prior."""
    game, prior = RestrictedGame(mdps), mdps.prior()
    for _ in range(iterations):
        game.respond(prior)
        prior, weights, upper = game.solve()
        if upper - game.lower <= tolerance or (prior == game.priors[-1]).all():
            break
    return game.mixture(weights), game.worst_prior, len(game.priors)


def cutting_plane(mdps: MDPSet, tolerance: float, iterations: int, seed: int | None) -> Found:
    """Algorithm 13. One best response is not minimax, so it ends with the best mixture of all."""
    game, priors = RestrictedGame(mdps), Polytope(mdps.shape[0], stream(seed, Purpose.AGENT))
    for _ in range(iterations):
        centroid = priors.centroid()
        regrets = game.respond(centroid)
        _, weights, upper = game.solve()
        if upper - game.lower <= tolerance or not priors.cut(regrets, float(regrets @ centroid)):
            break
    return game.mixture(weights), game.worst_prior, len(game.priors)


def gda(mdps: MDPSet, tolerance: float, iterations: int, seed: int | None) -> Found:
    """Algorithm 12, with a softmax at each node and exact gradients.

    The gradient by a node's logits is flow × (cost − mean cost). Each is divided by its flow and
    by the node's chance, or deep nodes would hardly move. The result is the mean of the iterates,
    which is what the paper's random iterate is on average.
    """
    tree, prior, scale = tree_of(mdps), mdps.prior(), mdps.gaps.max() or 1.0
    step_sizes = (
        _POLICY_RATE / scale / np.maximum(tree.likelihoods.mean(axis=1, keepdims=True), 1e-300)
    )
    logits, flow_total = np.zeros((2, len(tree.states), mdps.shape[2]))
    total, priors = np.zeros((2, len(prior)))
    for step in range(1, iterations + 1):
        probabilities = softmax(logits, axis=1)
        flow, regrets = flows(tree, probabilities)
        prior = _onto_simplex(prior + _PRIOR_RATE / scale / len(prior) * regrets)
        logits -= step_sizes * costs_to_go(tree, prior, probabilities)
        flow_total, total, priors = flow_total + flow, total + regrets, priors + prior
        if step % 25 == 0:
            lower = bayesian_regret(mdps, bayes_optimal(mdps, priors / step), priors / step)
            if total.max() / step - lower <= tolerance:
                break
    return TreePolicy.of_flow(mdps, flow_total), priors / step, step


# Each with its default tolerance, as a share of the range of the rewards.
METHODS = {
    "column-generation": (column_generation, 1e-9),
    "cutting-plane": (cutting_plane, 1e-5),
    "gda": (gda, 1e-3),
}


def minimax_bayes(
    transitions: ArrayLike,
    rewards: ArrayLike,
    horizon: int,
    discount: float = 1.0,
    method: str = "column-generation",
    *,
    start: ArrayLike = 0,
    **options: Any,
) -> Minimax:
    """min over policies of max over MDPs of the regret. See `MDPSet` and `solve_minimax`."""
    checks.arguments("minimax_bayes", options, [*checks.keywords(solve_minimax), "start"])
    return solve_minimax(MDPSet(transitions, rewards, horizon, discount, start), method, **options)


def solve_minimax(
    mdps: MDPSet,
    method: str = "column-generation",
    *,
    tolerance: float | None = None,
    iterations: int = 50_000,
    seed: int | None = 0,
) -> Minimax:
    """The same for a set already built. It warns if it stops with a gap above the tolerance.

    Args:
        method: `"column-generation"`, `"cutting-plane"` (Algorithm 13) or `"gda"` (Algorithm 12).
        tolerance: On the gap: by default 1e-9, 1e-5 and 1e-3 of the range of the rewards.
        seed: For the centroids of the cutting planes.
    """
    tree_of(mdps)  # refuses one that is too large, before any other work
    solver, share = METHODS[checks.choice("method", method, METHODS)]
    if tolerance is None:
        tolerance = share * (np.ptp(mdps.rewards) or 1)
    tolerance, limit = (
        checks.positive("tolerance", tolerance),
        checks.integer("iterations", iterations, 1),
    )
    policy, prior, used = solver(mdps, tolerance, limit, seed)
    regret = float(policy.regrets.max())
    gap = max(regret - bayesian_regret(mdps, bayes_optimal(mdps, prior), prior), 0.0)
    if gap > tolerance:
        message = f"{method} stopped after {used} iterations with a gap of {gap:.2g}"
        warnings.warn(f"{message}, above tolerance={tolerance:g}", RuntimeWarning, stacklevel=2)
    return Minimax(regret, prior, gap, policy, used, gap <= tolerance)


def _onto_simplex(point: Floats) -> Floats:
    """The Euclidean projection."""
    shifts = (np.sort(point)[::-1].cumsum() - 1) / np.arange(1, len(point) + 1)
    return np.maximum(point - shifts.max(), 0)
