"""An expert in one environment, solved exactly for several rewards at once.

    Q(s, a) = θ(s, a) + γ Σ P(s' | s, a) V(s'),    π(a | s) ∝ exp Q(s, a),    θ = βR

The Boltzmann expert has V = max Q: it plans as if it would never err again. The soft expert has
V = log Σ exp Q (Ziebart, Bagnell and Dey, "Modeling Interaction via the Principle of Maximum Causal
Entropy", 2010). The first axis of every array but the expert's own is the chain.
"""

import numpy as np

from counterplay.core.checks import Floats

EXPERTS = ("boltzmann", "soft")
MAX_STATES = 1000  # the linear algebra is dense

_MAX_ITERATIONS = 10_000


class Expert:
    """What an expert would do in one environment, and how well that fits what it did.

    Args:
        moves: `[s, a, s']`, γ times the transitions.
        counts: `[s, a]`, how often it took each action.
        soft: Whether it is the soft expert.
    """

    def __init__(self, moves: Floats, counts: Floats, soft: bool) -> None:
        self.moves, self.counts, self.soft = moves, counts, soft
        self._rows, self._visits = moves.reshape(-1, len(moves)), counts.sum(axis=1, keepdims=True)
        self._values = np.zeros((1, len(moves)))  # as last found: the next solve starts there

    def ahead(self, values: Floats) -> Floats:
        """γPV `[chain, s, a]`."""
        return (values @ self._rows.T).reshape(-1, *self.counts.shape)

    def behind(self, slopes: Floats) -> Floats:
        """Turn a derivative by γPV into one by V `[chain, s]`."""
        return slopes.reshape(len(slopes), -1) @ self._rows

    def back_up(self, q: Floats) -> tuple[Floats, Floats]:
        """V `[chain, s]`, and its derivative by Q, which is the policy that the expert plans on."""
        if self.soft:
            return softened(q)
        return q.max(axis=2), np.eye(q.shape[2])[q.argmax(axis=2)]

    def system(self, plan: Floats) -> Floats:
        """I − γP under a policy, `[chain, s, s']`."""
        return np.eye(len(self.moves)) - (plan.swapaxes(0, 1) @ self.moves).swapaxes(0, 1)

    def solve(self, rewards: Floats) -> tuple[Floats, Floats, Floats]:
        """Q, V and the plan for θ `[chain, s, a or 1]`, by policy iteration, right to rounding."""
        values = np.resize(self._values, rewards.shape[:2])
        for _ in range(_MAX_ITERATIONS):
            q = rewards + self.ahead(values)
            better, plan = self.back_up(q)
            residual = better - values
            if (abs(residual).max(axis=1) <= 1e-13 * (1 + abs(q).max(axis=(1, 2)))).all():
                self._values = better
                return q, better, plan
            values = values + np.linalg.solve(self.system(plan), residual[..., None])[..., 0]
        raise RuntimeError(f"policy iteration did not end in {_MAX_ITERATIONS:,} iterations")

    def fit(self, q: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood `[chain]`, and its derivative by Q."""
        normaliser, policy = softened(q)
        total = (self.counts * (q - normaliser[..., None])).sum(axis=(1, 2))
        return total, self.counts - self._visits * policy

    def information(self, q: Floats, slopes: Floats) -> Floats:
        """Fisher's information `[k, k]` at one `q[s, a]`, whose derivative is `slopes[s, a, k]`."""
        seen = self._visits[:, 0] > 0
        policy, slopes = softened(q[seen])[1][..., None], slopes[seen]
        centred = slopes - (policy * slopes).sum(axis=1, keepdims=True)
        root = (np.sqrt(self._visits[seen, None] * policy) * centred).reshape(-1, slopes.shape[2])
        return root.T @ root


def softened(q: Floats) -> tuple[Floats, Floats]:
    """log Σ exp and the softmax over the last axis, in a tenth of the time of SciPy's two calls."""
    top = q.max(axis=-1, keepdims=True)
    weights = np.exp(q - top)
    total = weights.sum(axis=-1, keepdims=True)
    return (top + np.log(total))[..., 0], weights / total
