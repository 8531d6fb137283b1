"""Paper II's objective and Algorithm 7, slow and dense, as oracles."""

import itertools

import numpy as np

from tests.reference.mdps import optimal_q


def tiny_family(rng, states=4, options=3, actions=2, samples=6):
    """`choices[s, c, a, s']` and `reward_samples[n, s]`."""
    return rng.dirichlet([0.3] * states, (states, options, actions)), rng.random((samples, states))


def member(choices, choice):
    return choices[np.arange(len(choices)), list(choice)]


def regret(transitions, samples, discount, start):
    """E[V*_R] − V*_R̄ under the distribution `start`."""
    rewards = [*samples, samples.mean(axis=0)]
    values = [optimal_q(transitions, own, discount).max(axis=1) @ start for own in rewards]
    return np.mean(values[:-1]) - values[-1]


def all_regrets(choices, samples, discount):
    """`[c of state 0, c of state 1, …]`, from state 0: by trying every policy in every design."""
    states, options, actions, _ = choices.shape
    designs, policies = (
        np.array(list(itertools.product(range(count), repeat=states)))
        for count in (options, actions)
    )
    chains = choices[np.arange(states), designs[:, None], policies]
    values = np.linalg.inv(np.eye(states) - discount * chains)[:, :, 0] @ samples.T
    losses = values.max(axis=1, keepdims=True) - values  # [design, policy, sample]
    return losses.mean(axis=2).min(axis=1).reshape([options] * states)


def extended_value_iteration(choices, samples, discount):
    """Algorithm 7. Each reward's values start from those of its lowest entry, paid for ever.

    Returns a function that makes one sweep. Gaps often tie at zero, and then rounding decides, so
    it is given the choices to make, and returns by how much they fall short of line 4's maximum.
    """
    rewards, lowest = np.vstack([samples, samples.mean(axis=0)]), samples.min(axis=1)
    values = np.outer([*lowest, lowest.mean()], np.ones(len(choices))) / (1 - discount)

    def sweep(choice):
        shortfalls = []
        for state, option in enumerate(choice):
            futures = (choices[state] @ values.T).max(axis=1)  # [c, reward]
            gaps = futures[:, :-1].mean(axis=1) - futures[:, -1]
            shortfalls.append(gaps.max() - gaps[option])
            values[:, state] = rewards[:, state] + discount * futures[option]
        return max(shortfalls)

    return sweep
