"""The assistance game on dense arrays of the `MazeMaker` game, with none of its own kernels."""

import numpy as np

from counterplay.core import MDP, Follower
from counterplay.core.cooperative.maze_maker import DOORS, Maze, MazeMaker


class Model:
    """One layout with its values. States are numbered as in `Maze`."""

    def __init__(self, rules, prizes, values):
        layout = [(*cell, value) for cell, value in zip(prizes, values, strict=True)]
        self.maze, self.discount = Maze.build(rules.size, layout), rules.discount
        self.game = MazeMaker(self.maze, rules.slip, rules.discount)
        self.states = self.game.shape[0]

    def state(self, cell, untaken):
        """The state in a cell, once any prize in it has been paid."""
        size = self.maze.size
        cells = [size * row + column for row, column, _ in self.maze.prizes]
        taken = frozenset(n for n, own in enumerate(cells) if own not in untaken)
        return self.maze.layers.index(taken) * size**2 + cell

    def policy(self, follower):
        """`[s, b]`: what `core.Follower` does where the wanted door is open."""
        doors = [max(a for a in range(6) if b in DOORS[a]) for b in range(4)]
        rows = [24 * s + 4 * doors[b] + b for s in range(self.states) for b in range(4)]
        return Follower(follower).respond(
            MDP(self.game.transitions[rows], self.game.rewards, self.discount)
        )

    def leader_q(self, policy):
        """`[s, a]` against a follower's policy, by value iteration."""
        return self._iterate(lambda q: np.einsum("sab,sb->sa", q, policy))

    def joint_q(self):
        """`[s, a, b]` of the joint optimum, by value iteration."""
        return self._iterate(lambda q: q)

    def _iterate(self, reduce):
        values = np.zeros(self.states)
        while True:
            future = (self.game.transitions @ values).reshape(self.states, 6, 4)
            q = reduce(self.game.rewards[:, None, None] + self.discount * future)
            values, before = q.reshape(self.states, -1).max(axis=1), values
            if abs(values - before).max() < 1e-12:
                return q


def hypotheses(rules, prizes, kinds):
    """A model, and the policies `[h, s, b]` and gaps `[h, s, a]` of each kind and order."""
    models = [Model(rules, prizes, values) for values in rules.orders]
    pairs = [(model, model.policy(kind)) for kind in kinds for model in models]
    q = np.array([model.leader_q(policy) for model, policy in pairs])
    return models[0], np.array([policy for _, policy in pairs]), q.max(2, keepdims=True) - q


def expected_regrets(model, policies, gaps, start, horizon):
    """The exact mean regrets of the Bayes-optimal leader, of QMDP and of the prior's best doors.

    It expands every history of tries and states. A node holds each hypothesis's prior times the
    likelihood of its tries, which the doors do not affect. Actions that tie share evenly.
    """
    dense = model.game.transitions.toarray().reshape(model.states, 6, 4, model.states)
    successors = np.argsort(dense.sum(axis=(1, 2)) == 0, axis=1, kind="stable")[:, :5]
    chances = np.take_along_axis(dense, successors[:, None, None], axis=3)

    def below(states, weights, steps):
        costs = np.einsum("nh,hna->na", weights, gaps[:, states])
        totals = np.array([costs] * 3)
        if steps > 1:
            tried = weights[:, None, None] * policies[:, states].transpose(1, 2, 0)[:, :, None]
            children = np.broadcast_arrays(successors[states][:, None, :, None], tried)
            later = below(
                children[0][..., 0].ravel(), children[1].reshape(-1, len(gaps)), steps - 1
            )
            later = later.reshape(3, len(states), 4, 5)
            totals += model.discount * np.einsum("nabk,lnbk->lna", chances[states], later)
        qmdp = _at_least(costs / (weights.sum(axis=1, keepdims=True) + 1e-300), totals[1])
        return np.array([totals[0].min(1), qmdp, _at_least(gaps.mean(0)[states], totals[2])])

    return below(np.array([start]), np.full((1, len(gaps)), 1 / len(gaps)), horizon)[:, 0]


def _at_least(scores, totals):
    best = scores <= scores.min(axis=1, keepdims=True) + 1e-10
    return (best * totals).sum(axis=1) / best.sum(axis=1)
