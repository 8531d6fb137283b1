"""Coordinates in which a posterior that rests on many steps is nearly Gaussian.

A chart maps positions `[chain, k]` to θ, which is β times the reward's parameters.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats
from counterplay.core.irl.experts import Expert


class Reading(NamedTuple):
    """What a chart finds at a position. Derivatives are by the position.

    Attributes:
        scaled: θ `[chain, k]`.
        fit: `[chain]`, the log-likelihood.
        pull: `[chain, k]`, its derivative.
        pull_back: Turns the derivative of a log-density of θ into that of the position's.
    """

    scaled: Floats
    fit: Floats
    pull: Floats
    pull_back: Callable[[Floats], Floats]


class RewardChart:
    """θ itself, for any number of environments. Every reading solves them all.

    Args:
        features: `[s, a or 1, k]`, the reward of each parameter.
    """

    smooth = True

    def __init__(self, experts: list[Expert], features: Floats) -> None:
        self.experts, self.features = experts, features
        self._rows = features.reshape(-1, features.shape[2])

    def locate(self, scaled: Floats) -> Floats:
        """The position of θ."""
        return scaled

    def read(self, position: Floats) -> Reading:
        """θ, and the log-likelihood with its derivative."""
        rewards = self._rewards(position)
        total, by_rewards = np.zeros(len(position)), np.zeros(rewards.shape)
        for expert in self.experts:
            q, _, plan = expert.solve(rewards)
            fit, by_q = expert.fit(q)
            flow = np.linalg.solve(
                expert.system(plan).swapaxes(1, 2), expert.behind(by_q)[..., None]
            )
            total += fit
            by_rewards += flow if rewards.shape[2] == 1 else by_q + plan * flow
        pull = by_rewards.reshape(len(position), -1) @ self._rows
        return Reading(position, total, pull, lambda slopes: slopes)

    def log_volume(self, position: Floats) -> Floats:
        """The log of the Jacobian's determinant, `[chain]`."""
        return np.zeros(len(position))

    def curvature(self, position: Floats) -> tuple[Floats, Floats]:
        """Fisher's information and the derivative of θ, both `[k, k]`, as means over the chains."""
        size = position.shape[1]
        information = np.zeros((size, size))
        for expert in self.experts:
            qs, _, plans = expert.solve(self._rewards(position))
            for q, plan, system in zip(qs, plans, expert.system(plans), strict=True):
                values = np.linalg.solve(system, (plan[..., None] * self.features).sum(axis=1))
                information += expert.information(q, self.features + expert.moves @ values)
        return information / len(position), np.eye(size)

    def _rewards(self, position: Floats) -> Floats:
        return (position @ self._rows.T).reshape(-1, *self.features.shape[:2])


class ValueChart:
    """The values of one environment: V for state rewards, and Q for those on state and action.

    Bellman's equation gives θ with no solve, and the log-likelihood is concave. The Jacobian's
    determinant is that of I − γP under the expert's plan. For the Boltzmann expert it jumps where
    the best action changes, and so is not `smooth`.
    """

    def __init__(self, expert: Expert, per_action: bool) -> None:
        self.expert, self.per_action, self.smooth = expert, per_action, expert.soft
        self._returns = np.zeros(expert.counts.shape)

    def locate(self, scaled: Floats) -> Floats:
        """The position of θ."""
        q, values, _ = self.expert.solve(scaled.reshape(len(scaled), len(self.expert.moves), -1))
        return q.reshape(scaled.shape) if self.per_action else values

    def read(self, position: Floats) -> Reading:
        """θ, and the log-likelihood with its derivative."""
        expert, q = self.expert, self._q(position)
        (values, plan), (fit, by_q) = expert.back_up(q), expert.fit(q)

        def pull_back(slopes: Floats) -> Floats:
            by_values = expert.behind(slopes)[..., None] if self.per_action else slopes[..., None]
            return slopes + self._from_q(self._volume_slopes(plan) - plan * by_values)

        taken = expert.ahead(values).reshape(position.shape) if self.per_action else values
        return Reading(position - taken, fit, self._from_q(by_q), pull_back)

    def log_volume(self, position: Floats) -> Floats:
        """The log of the Jacobian's determinant, `[chain]`."""
        return np.linalg.slogdet(self.expert.system(self.expert.back_up(self._q(position))[1]))[1]

    def curvature(self, position: Floats) -> tuple[Floats, Floats]:
        """Fisher's information and the derivative of θ, both `[k, k]`, as means over the chains."""
        expert, qs, size = self.expert, self._q(position), position.shape[1]
        plan = expert.back_up(qs)[1].mean(axis=0)
        if self.per_action:
            slopes = np.eye(size).reshape(*plan.shape, size)
            jacobian = np.eye(size) - (expert.moves[..., None] * plan).reshape(size, size)
        else:
            slopes, jacobian = expert.moves, expert.system(plan[None])[0]
        if self.smooth:
            visits = np.linalg.inv(expert.system(plan[None])[0])
            self._returns = np.einsum("sat,ts->sa", expert.moves, visits)
        return np.mean([expert.information(q, slopes) for q in qs], axis=0), jacobian

    def _q(self, position: Floats) -> Floats:
        """Q, less the state's own reward where that is the same for all actions."""
        if self.per_action:
            return position.reshape(-1, *self.expert.counts.shape)
        return self.expert.ahead(position)

    def _from_q(self, slopes: Floats) -> Floats:
        return slopes.reshape(len(slopes), -1) if self.per_action else self.expert.behind(slopes)

    def _volume_slopes(self, plan: Floats) -> Floats:
        """About the derivative of `log_volume` by Q: an action counts by how often it leads back.

        That is taken from the last `curvature`, which saves an inverse at every step of a path.
        """
        return plan * ((plan * self._returns).sum(axis=2, keepdims=True) - self._returns)
