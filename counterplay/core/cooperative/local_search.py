"""Improving a commitment step by step: estimates choose what to try, and exact values decide."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.special import softmax

from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.followers import Follower, commitment_value
from counterplay.core.cooperative.game import Game
from counterplay.core.transitions import average_out, one_hot

_TINY = 32  # with no more single changes than this, pairs and restarts are affordable
_RESTARTS = 6
_LOOKAHEAD = 500  # the most steps that an estimate looks ahead


class LocalSearch:
    """Hill climbing over deterministic commitments, within a budget of exact evaluations.

    Changes are tried in the order of their `estimated_gains`, the promising ones many at once.
    Tiny games also get changes in two states, and restarts from a fixed random sequence.

    Attributes:
        values: The exact value of every commitment evaluated, by its bytes.
    """

    def __init__(self, game: Game, follower: Follower, budget: int) -> None:
        self.game, self.follower, self.budget = game, follower, budget
        self.values: dict[bytes, float] = {}
        self.tiny = game.shape[0] * (game.shape[1] - 1) <= _TINY
        self.rounding = 1e-12 * abs(game.rewards).max() / (1 - game.discount)

    def run(self, starts: list[Integers]) -> tuple[Integers, float, bool]:
        """The best commitment found, its value, and whether no single change improves it."""
        starts = sorted(starts, key=self._value, reverse=True)
        self.budget += len(self.values)
        best = self._climb(starts[0], pairs=False)
        if self.tiny:
            states, actions, _ = self.game.shape
            drawn = np.random.default_rng(0).integers(actions, size=(_RESTARTS, states))
            for start in [*starts[1:], *drawn]:
                if self._unbeatable(best[1]) or not self._affords(start):
                    break
                if (found := self._climb(start, pairs=False))[1] > best[1] + self.rounding:
                    best = found
            if (found := self._climb(best[0], pairs=True))[1] > best[1]:
                best = found
        return best

    def _climb(self, commitment: Integers, pairs: bool) -> tuple[Integers, float, bool]:
        value, failed = self._value(commitment), np.zeros(self.game.shape[:2], bool)
        while not self._unbeatable(value):
            gains = estimated_gains(self.game, self.follower, commitment)
            for states, actions, is_pair in _changes(commitment, gains, failed, pairs):
                candidate = commitment.copy()
                candidate[states] = actions
                if not self._affords(candidate):
                    return commitment, value, is_pair  # pairs come after every single change
                if self._value(candidate) > value + self.rounding:
                    commitment, value = candidate, self._value(candidate)
                    break
                failed[states, actions] |= len(states) == 1
            else:
                break
        return commitment, value, True

    def _value(self, commitment: Integers) -> float:
        key = commitment.tobytes()
        if key not in self.values:
            self.values[key] = commitment_value(self.game, commitment, self.follower)
        return self.values[key]

    def _affords(self, commitment: Integers) -> bool:
        return len(self.values) < self.budget or commitment.tobytes() in self.values

    def _unbeatable(self, value: float) -> bool:
        return value >= self.game.optimal_value - self.rounding


def estimated_gains(game: Game, follower: Follower, commitment: Integers) -> Floats:
    """`[s, a]`, to first order, what the start gains if the action in s alone becomes a.

    That is the discounted visits to s times the advantage of a, with the follower's response in
    s adjusted. A Boltzmann follower also responds differently on the way to s, as V̂(s) changes.
    A follower of the user's own is assumed not to adjust.
    """
    mdp, own = game.follower_mdp(commitment), (np.arange(len(commitment)), commitment)
    policy = follower.respond(mdp)
    visits = _spread(mdp.transitions, policy, game.discount, game.start)
    q = game.discount * (game.transitions @ mdp.evaluate(policy)).reshape(game.shape)
    responses, remote = policy[:, None], np.zeros(game.shape[:2])
    if isinstance(follower.model, str):
        solution, seen = follower.believed(mdp).solve(), follower.believed_game(game)
        believed = seen.discount * (seen.transitions @ solution.values).reshape(game.shape)
        if follower.model == "boltzmann":
            responses = softmax(follower.beta * believed, axis=2)
            advantages = q[own] - (policy * q[own]).sum(axis=1, keepdims=True)
            by_q = follower.beta * visits[:, None] * policy * advantages  # ∂ value / ∂ Q̂(s, b)
            by_value = game.discount * (by_q.ravel() @ mdp.transitions)
            greedy = one_hot(solution.policy, mdp.actions)
            by_reward = _spread(mdp.transitions, greedy, game.discount, by_value)
            remote = by_reward[:, None] * believed.max(axis=2)
        else:
            epsilon = follower.epsilon if follower.model == "epsilon-greedy" else 0
            greedy = one_hot(believed.argmax(axis=2), mdp.actions)
            responses = (1 - epsilon) * greedy + epsilon / mdp.actions
    worth = visits[:, None] * (responses * q).sum(axis=2) + remote
    return worth - worth[own][:, None]


def _spread(matrix: sparse.csr_array, policy: Floats, discount: float, mass: Floats) -> Floats:
    """Σₜ γᵗ massᵀ P_πᵗ, to about four digits. Factorising a large random game would fill it in."""
    backward, total = average_out(matrix, policy.shape, 1, policy).T * discount, mass
    for _ in range(min(round(9 / (1 - discount)), _LOOKAHEAD)):
        total = mass + backward @ total
    return total


def _changes(
    commitment: Integers, gains: Floats, failed: np.ndarray, pairs: bool
) -> Iterator[tuple[Integers, Integers, bool]]:
    """States, their new actions, and whether the pairs have begun. What once failed comes late."""
    order = np.lexsort((-gains.ravel(), failed.ravel()))
    states, actions = np.divmod(order, gains.shape[1])
    changed = actions != commitment[states]
    states, actions = states[changed], actions[changed]
    hopeful = np.flatnonzero((gains[states, actions] > 0) & ~failed[states, actions])
    batch = hopeful[np.sort(np.unique(states[hopeful], return_index=True)[1])]
    while len(batch) > 1:
        yield states[batch], actions[batch], False
        batch = batch[: len(batch) // 3]
    for single in range(len(states)):
        yield states[[single]], actions[[single]], False
    if pairs:
        for pair in map(list, sorted(combinations(range(len(states)), 2), key=sum)):
            if states[pair[0]] != states[pair[1]]:
                yield states[pair], actions[pair], True
