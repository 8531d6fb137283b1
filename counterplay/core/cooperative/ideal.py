"""An environment whose optimal policy gives the reward away (Theorem I.4.5, Corollary I.4.7).

Aff(R) is the set of λR + c with λ ≥ 0: the rewards that no optimal follower tells apart from R.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import helmert, null_space

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.mdp import MAX_REWARD
from counterplay.core.transitions import policy_matrix

MAX_STATES = 2_000  # every row of the construction is dense


def ideal_environment(rewards: ArrayLike, tolerance: float = 0.0) -> Floats:
    """Transitions `[s, 2, s']` in which always taking action 0 is optimal just for Aff(`rewards`).

    Action 0 jumps uniformly and action 1 differs from it by −Φ, so action 0 is optimal under R'
    exactly when ΦR' ≥ 0, at any discount above 0. The last row of Φ is the centred reward w. The
    others are the corners of a regular simplex orthogonal to w and to the constants.

    Args:
        tolerance: At 0, the paper's construction, the actions tie in every state but the last.
            Above 0 the corners lean towards w, so that action 0 is strictly best everywhere. It
            is then optimal only for rewards λw + u + c, u ⊥ w, with ‖u‖ ≤ tolerance · ‖λw‖.
    """
    direction, tolerance = _direction(rewards), checks.number("tolerance", tolerance, 0, 1)
    states, varies = len(direction), direction.any()
    basis = null_space(np.array([np.ones(states), direction])).T
    corners = helmert(len(basis) + 1).T @ basis * np.sqrt(1 + 1 / max(len(basis), 1))
    phi = corners + tolerance / max(len(basis), 1) * direction
    if varies:
        phi = np.vstack([phi, direction])
    peaks = abs(phi).max(axis=1, keepdims=True)
    phi = phi / np.where(peaks > 0, peaks, 1)
    return np.stack([np.ones_like(phi), 1 - phi], axis=1) / states


def verify_reward(
    rewards: ArrayLike, respond: Callable[[Floats], ArrayLike], tolerance: float = 1e-3
) -> str:
    """Check in one episode whether an optimal follower's true reward lies in Aff(`rewards`).

    Args:
        respond: Is given the `ideal_environment`, once, and returns the follower's policy in it:
            actions `[s]`, or probabilities `[s, 2]` that are positive only on optimal actions.
        tolerance: As for `ideal_environment`. Above 0 the breaking of ties does not matter.

    Returns:
        `"confirmed"`: the true reward is in Aff(`rewards`), up to the tolerance. `"refuted"`: it
        is not λ · `rewards` + c for any λ > 0. `"undecided"`: the response shows neither, which
        happens only at tolerance 0 or with constant `rewards`.
    """
    if not callable(respond):
        raise ValueError(f"respond must be a function, got {checks.shown(respond)}")
    transitions = ideal_environment(rewards, tolerance)
    taken = policy_matrix("the response", respond(transitions), len(transitions), 2) > 0
    if _direction(rewards).any():
        if taken[0 if tolerance else -1 :, 1].any():
            return "refuted"
        taken = taken[:-1]
    # The corners sum to zero: only if all their inequalities point one way are they equalities.
    return "confirmed" if taken.all(axis=0).any() else "undecided"


def _direction(rewards: ArrayLike) -> Floats:
    """The centred rewards at length 1, or zeros if they are constant."""
    rewards = checks.array("rewards", rewards, (None,), -MAX_REWARD, MAX_REWARD)
    checks.integer("the number of rewards", len(rewards), 1, MAX_STATES)
    if np.ptp(rewards) == 0:
        return np.zeros(len(rewards))
    centred = (rewards - rewards.min()) / np.ptp(rewards)
    centred -= centred.mean()
    return centred / np.linalg.norm(centred)
