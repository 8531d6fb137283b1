"""Cooperative two-agent games in which a leader commits and a follower responds.

Kleine Büning, George and Dimitrakakis, "Interactive Inverse Reinforcement Learning for
Cooperative Games", 2022: section I.3 of the thesis.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.frozen import Frozen
from counterplay.core.mdp import MAX_REWARD, MDP
from counterplay.core.solvers import MAX_TIE_DISCOUNT, Solution
from counterplay.core.transitions import (
    TransitionsLike,
    average_out,
    dense,
    likeliest_transitions,
    policy_matrix,
    start_distribution,
    transition_matrix,
)
from counterplay.kernels.draws import KernelStream, categorical


class Dynamics(Frozen):
    """A game without its rewards: all that the leader knows of it.

    Args:
        transitions: Dense `[s, a, b, s']` or sparse `(S·A·B, S)`, with a the leader's action and
            b the follower's. Kept sparse.
        discount: γ.
        start: A state, or a distribution over the states. Kept as a distribution.
        actions: `(A, B)`, needed with sparse transitions.
    """

    transitions: sparse.csr_array
    discount: float
    start: Floats
    shape: tuple[int, int, int]  # states, leader's actions, follower's actions

    def __init__(
        self,
        transitions: TransitionsLike,
        discount: float,
        start: ArrayLike = 0,
        actions: tuple[int, int] | None = None,
    ) -> None:
        if actions is not None:
            sizes = checks.array("actions", actions, (2,))
            actions = checks.integer("actions", sizes[0], 1), checks.integer("actions", sizes[1], 1)
        matrix, shape = transition_matrix(transitions, agents=2, actions=actions)
        self._set(
            transitions=matrix,
            shape=shape,
            discount=checks.discount(discount),
            start=start_distribution(start, shape[0]),
        )

    def marginalise(self, commitment: ArrayLike) -> sparse.csr_array:
        """`(S·B, S)`, the follower's transitions under actions `[s]` or probabilities `[s, a]`."""
        policy = policy_matrix("commitment", commitment, *self.shape[:2])
        return average_out(self.transitions, self.shape, 1, policy)

    def with_rewards(self, rewards: ArrayLike) -> "Game":
        """The game with these dynamics and the given `rewards[s]`."""
        game = Game.__new__(Game)
        game._fill(self, rewards)
        return game

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, discount={self.discount})"


class FollowerMDP(MDP):
    """What a commitment leaves to the follower, who sees it as `commitment[s, a]`."""

    commitment: Floats
    _game: "Game"

    def __init__(self, game: "Game", commitment: ArrayLike) -> None:
        policy = policy_matrix("commitment", commitment, *game.shape[:2])
        transitions = average_out(game.transitions, game.shape, 1, policy)
        super().__init__(transitions, game.rewards, game.discount, game.start)
        self._set(commitment=policy, _game=game)

    def without_slips(self) -> "FollowerMDP":
        """The same commitment in the game without slips. A random commitment stays random."""
        return FollowerMDP(self._game.without_slips(), self.commitment)


class Game(Dynamics):
    """An immutable, validated game: `Dynamics`, and the `rewards[s]` that both agents share."""

    rewards: Floats
    dynamics: Dynamics

    def __init__(
        self,
        transitions: TransitionsLike,
        rewards: ArrayLike,
        discount: float,
        start: ArrayLike = 0,
        actions: tuple[int, int] | None = None,
    ) -> None:
        self._fill(Dynamics(transitions, discount, start, actions), rewards)

    def _fill(self, dynamics: Dynamics, rewards: ArrayLike) -> None:
        dynamics = getattr(dynamics, "dynamics", dynamics)
        rewards = checks.array("rewards", rewards, dynamics.shape[:1], -MAX_REWARD, MAX_REWARD)
        self._set(**vars(dynamics), dynamics=dynamics, rewards=rewards)

    def joint_mdp(self) -> MDP:
        """The MDP of one planner who chooses both actions: (a, b) is action a·B + b."""
        return MDP(self.transitions, self.rewards, self.discount, self.start)

    def follower_mdp(self, commitment: ArrayLike) -> FollowerMDP:
        """The MDP that a commitment leaves to the follower."""
        return FollowerMDP(self, commitment)

    def leader_mdp(self, response: ArrayLike) -> MDP:
        """The MDP of a leader whose partner plays `response` whatever happens."""
        policy = policy_matrix("response", response, *self.shape[::2])
        transitions = average_out(self.transitions, self.shape, 2, policy)
        return MDP(transitions, self.rewards, self.discount, self.start)

    def without_slips(self) -> "Game":
        """The game in which each pair of actions leads to its likeliest next state.

        Next states that tie share the chance evenly. Maze-Maker gives its maze with `slip=0`.
        """
        return self._without_slips

    @cached_property
    def _without_slips(self) -> "Game":
        transitions = likeliest_transitions(self.transitions)
        return Game(transitions, self.rewards, self.discount, self.start, self.shape[1:])

    @cached_property
    def _optimum(self) -> Solution:
        checks.discount(self.discount, MAX_TIE_DISCOUNT)
        return self.joint_mdp().solve()

    @property
    def optimal_value(self) -> float:
        """The value at the start of the best joint policy, which no commitment exceeds."""
        return float(self.start @ self._optimum.values)

    def best_commitment(self, rng: KernelStream | None = None) -> Integers:
        """The leader's half of an optimal joint policy.

        It is the best commitment to an optimal follower (Lemma I.4.8). Ties are broken at random
        when `rng` is given, and otherwise in favour of the first action.
        """
        return choose(self._optimum.optimal_actions().reshape(self.shape).max(axis=2), rng)

    def to_arrays(self) -> dict[str, Any]:
        """The constructor's arguments, as fresh dense arrays."""
        return {
            "transitions": dense(self.transitions, self.shape),
            "rewards": self.rewards.copy(),
            "discount": self.discount,
            "start": self.start.copy(),
        }


def choose(allowed: Floats, rng: KernelStream | None) -> Integers:
    """In each row of zeros and ones the column of a one: uniformly drawn, or else the first."""
    if rng is None:
        return allowed.argmax(axis=1)
    shares = allowed / allowed.sum(axis=1, keepdims=True)
    return np.array([categorical(rng, row) for row in shares])
