"""Algorithm 12's ingredients, written plainly and in double precision."""

import numpy as np


def features(steps, state, shape, horizon, rewards=False):
    """The network's input after `steps`, a list of (s, a, r, s')."""
    states, actions = shape
    blocks = np.zeros((states, actions, states + 2))
    for pair in np.ndindex(shape):
        own = [step for step in steps if tuple(step[:2]) == pair]
        counts, n = np.bincount([step[3] for step in own], minlength=states), len(own)
        blocks[pair] = [
            *np.sqrt(states) * (counts - n / states) / (n + 1),
            np.log(1 + n) / np.log(1 + horizon),
            sum(step[2] for step in own) / (n + 1),
        ]
    blocks = blocks if rewards else blocks[..., :-1]
    time = [len(steps) / horizon]
    return np.concatenate([np.eye(states)[state], time, blocks.ravel(), blocks[state].ravel()])


def logits(weights, sizes, values):
    for layer, width in enumerate(sizes[1:]):
        size = values.shape[-1] * width
        matrix, bias, weights = np.split(weights, [size, size + width])
        values = (values.clip(0) if layer else values) @ matrix.reshape(-1, width) + bias
    return values


def regret(weights, sizes, transitions, rewards, prior, horizon):
    """V* less the network's expected return, summed over every history."""
    coins, shape = prior.rewards is None, rewards.shape

    def value(steps, state):
        if len(steps) == horizon:
            return 0.0
        policy = np.exp(logits(weights, sizes, features(steps, state, shape, horizon, coins)))
        total = 0.0
        for action, reached in np.ndindex(shape[::-1]):
            mean = rewards[state, action]
            for paid, chance in [(1, mean), (0, 1 - mean)] if coins else [(mean, 1)]:
                later = value([*steps, (state, action, paid, reached)], reached)
                chance *= policy[action] / policy.sum() * transitions[state, action, reached]
                total += chance * (paid + prior.discount * later)
        return total

    best = np.zeros(shape[0])
    for _ in range(horizon):
        best = (rewards + prior.discount * transitions @ best).max(axis=1)
    return prior.start @ (best - [value([], state) for state in range(shape[0])])


def derivative(function, point, direction, step=1e-6):
    """A central finite difference."""
    return (function(point + step * direction) - function(point - step * direction)) / (2 * step)
