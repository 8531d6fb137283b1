"""Algorithms 2 and 3 line by line, and the best commitment by brute force."""

import itertools

import numpy as np
from scipy.special import softmax

from tests.reference.mdps import optimal_q, policy_values


def algorithm_2(transitions, rewards, discount, beta):
    """Yield the leader's policy after each sweep."""
    values, believed = np.zeros((2, len(rewards)))
    leader = np.zeros(len(rewards), int)
    while True:
        for s, rows in enumerate(transitions):
            q = rewards[s] + discount * rows @ believed
            expected = np.einsum("ab,abt->at", softmax(beta * q, axis=1), rows)
            leader[s] = first_best(expected @ values)
            values[s] = rewards[s] + discount * expected[leader[s]] @ values
            believed[s] = q[leader[s]].max()
        yield leader.copy()


def algorithm_3(transitions, rewards, discount, epsilon):
    """Yield the leader's policy after each sweep."""
    noisy = epsilon * transitions.mean(axis=2, keepdims=True) + (1 - epsilon) * transitions
    values, believed = np.zeros((2, len(rewards)))
    leader = np.zeros(len(rewards), int)
    while True:
        for s, rows in enumerate(transitions):
            moves = (rows @ believed).argmax(axis=1)
            leader[s] = a = first_best([noisy[s, a, b] @ values for a, b in enumerate(moves)])
            values[s] = rewards[s] + discount * noisy[s, a, moves[a]] @ values
            believed[s] = rewards[s] + discount * rows[a, moves[a]] @ believed
        yield leader.copy()


def first_best(scores):
    return np.isclose(scores, max(scores), rtol=1e-13, atol=0).argmax()


def start_value(arrays, commitment, follower):
    """The value of a commitment, for the `to_arrays()` of a game whose ties do not matter."""
    left = arrays["transitions"][np.arange(len(commitment)), commitment]
    q = optimal_q(left, arrays["rewards"], arrays["discount"])
    if follower.model == "boltzmann":
        policy = softmax(follower.beta * q, axis=1)
    else:
        greedy = np.eye(q.shape[1])[q.argmax(axis=1)]
        policy = (1 - follower.epsilon) * greedy + follower.epsilon / q.shape[1]
    return arrays["start"] @ policy_values(left, arrays["rewards"], arrays["discount"], policy)


def best_value(arrays, follower):
    states, actions = arrays["transitions"].shape[:2]
    commitments = itertools.product(range(actions), repeat=states)
    return max(start_value(arrays, list(commitment), follower) for commitment in commitments)
