"""Slow, dense transcriptions of the definitions, as oracles."""

import itertools

import numpy as np


def random_mdp(rng, states, actions, concentration=0.5):
    return rng.dirichlet([concentration] * states, (states, actions)), rng.normal(size=states)


def random_game(rng, states, actions, moves, concentration=0.5):
    transitions = rng.dirichlet([concentration] * states, (states, actions, moves))
    return transitions, rng.random(states)


def policy_values(transitions, rewards, discount, policy):
    """V = (I − γP_π)⁻¹ R, for probabilities [s, a]."""
    chain = np.einsum("sa,sat->st", policy, transitions)
    return np.linalg.solve(np.eye(len(chain)) - discount * chain, rewards)


def brute_force_values(transitions, rewards, discount):
    states, actions, _ = transitions.shape
    policies = itertools.product(np.eye(actions), repeat=states)
    return np.max([policy_values(transitions, rewards, discount, np.array(p)) for p in policies], 0)


def optimal_q(transitions, rewards, discount):
    policy = np.zeros(len(rewards), int)
    while True:
        values = policy_values(transitions, rewards, discount, np.eye(transitions.shape[1])[policy])
        q = rewards[:, None] + discount * transitions @ values
        better = q.max(axis=1) > values + 1e-12
        if not better.any():
            return q
        policy[better] = q.argmax(axis=1)[better]


def feasibility_rows(transitions, actions, discount):
    """The rows of (P_π − P_b)(I − γP_π)⁻¹ in Theorem I.4.2, as [s, b, s']."""
    chain = transitions[np.arange(len(actions)), actions]
    return (chain[:, None] - transitions) @ np.linalg.inv(np.eye(len(chain)) - discount * chain)
