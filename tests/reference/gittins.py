"""Slow oracles for Bernoulli bandits with Beta priors."""

import functools

import numpy as np


def restart_index(a, b, discount, depth=60):
    """Katehakis and Veinott: (1 − γ) times the value of an arm that may restart at (a, b)."""
    wins, losses = np.indices((depth, depth))
    means, values = (a + wins) / (a + b + wins + losses), np.zeros((depth, depth))
    for _ in range(3 * depth):
        later = np.pad(values, (0, 1), "edge")
        onward = means + discount * (means * later[1:, :-1] + (1 - means) * later[:-1, 1:])
        values = np.maximum(onward, onward[0, 0])
    return (1 - discount) * values[0, 0]


def optimal_return(prior, discount, steps):
    """Bellman's recursion over the posteriors of all arms."""

    @functools.cache
    def value(arms, left):
        def pull(k):
            a, b = arms[k]
            won = value((*arms[:k], (a + 1, b), *arms[k + 1 :]), left - 1)
            lost = value((*arms[:k], (a, b + 1), *arms[k + 1 :]), left - 1)
            return (a * (1 + discount * won) + b * discount * lost) / (a + b)

        return max(map(pull, range(len(arms)))) if left else 0.0

    return value(tuple(map(tuple, prior)), steps)
