"""The worked examples of Paper III, as one matrix a round."""

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats

MAX_ROUNDS = 10**7


def reversal_example(horizon: int) -> Floats:
    """Example III.2.1: one of two arms always wins until half time, and then always loses.

    Playing one arm throughout has a static regret of O(1) and a dynamic regret of about T/4.
    """
    horizon = checks.integer("horizon", horizon, 2, MAX_ROUNDS)
    matrix = np.array([[0.5, 1], [0, 0.5]])
    return np.repeat([matrix, matrix.T], [horizon // 2, horizon - horizon // 2], axis=0)


def bad_arms_example(horizon: int) -> Floats:
    """Remark III.2.2: two bad arms swap places in every round, and the winner never changes.

    S^P = V = T − 1, and S^CW = Ṽ = 0.
    """
    horizon = checks.integer("horizon", horizon, 1, MAX_ROUNDS)
    odd = [[0.5, 0.55, 0.55], [0.45, 0.5, 1], [0.45, 0, 0.5]]
    even = [[0.5, 0.55, 0.55], [0.45, 0.5, 0], [0.45, 1, 0.5]]
    return np.array([odd, even])[np.arange(horizon) % 2]
