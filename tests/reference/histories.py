"""Bayes-optimal planning by plain recursion over histories, and minimax by brute force."""

import itertools

import numpy as np
from scipy.optimize import linprog


def best_utility(transitions, rewards, discount, belief, state, steps):
    """U*(β), with a normalised belief and no merging."""
    if steps == 1:
        return rewards[state].max()
    best = -np.inf
    for action in range(rewards.shape[1]):
        value = rewards[state, action]
        for arrival in range(len(rewards)):
            joint = belief * transitions[:, state, action, arrival]
            if (chance := joint.sum()) > 0:
                later = best_utility(
                    transitions, rewards, discount, joint / chance, arrival, steps - 1
                )
                value += discount * chance * later
        best = max(best, value)
    return best


def optimal_utilities(mdps):
    """U*(μ) of each MDP."""
    model = mdps.transitions, mdps.rewards, mdps.discount
    return (
        np.array(
            [
                [best_utility(*model, belief, s, mdps.horizon) for s in range(mdps.shape[1])]
                for belief in np.eye(mdps.shape[0])
            ]
        )
        @ mdps.start
    )


def utilities(mdps, policy, states, actions=()):
    """U(π, μ) of each MDP from a history on, where `policy(states, actions)` gives chances."""
    total = np.zeros(mdps.shape[0])
    for action, chance in enumerate(policy(states, actions)):
        total += chance * mdps.rewards[states[-1], action]
        for arrival, odds in enumerate(mdps.transitions[:, states[-1], action].T):
            if chance and odds.any() and len(states) < mdps.horizon:
                later = utilities(mdps, policy, (*states, arrival), (*actions, action))
                total += chance * mdps.discount * odds * later
    return total


def all_utilities(mdps, state, steps):
    """The utilities `[m]` of every deterministic policy."""
    if steps == 0:
        return [np.zeros(mdps.shape[0])]
    later = [all_utilities(mdps, arrival, steps - 1) for arrival in range(mdps.shape[1])]
    return [
        reward + mdps.discount * (mdps.transitions[:, state, action] * np.transpose(plans)).sum(1)
        for action, reward in enumerate(mdps.rewards[state])
        for plans in itertools.product(*later)
    ]


def minimax_regret(mdps):
    regrets = optimal_utilities(mdps) - all_utilities(mdps, 0, mdps.horizon)
    count = len(regrets)
    rows, ones = np.c_[regrets.T, -np.ones(mdps.shape[0])], [[1] * count + [0]]
    return linprog(np.eye(count + 1)[-1], rows, 0 * rows[:, 0], ones, [1]).fun
