"""Planning a commitment for a follower who is not optimal (section A.2 of the thesis).

No commitment need be best in every state at once (Theorem I.5.2, Lemma I.5.3). So Algorithms 2
and 3 are heuristics, and commitments are compared by their exact value at the start.
"""

import math
from typing import NamedTuple

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.cooperative.followers import Follower, commitment_value
from counterplay.core.cooperative.game import Game
from counterplay.core.cooperative.local_search import LocalSearch
from counterplay.core.solvers import MAX_TIE_DISCOUNT
from counterplay.core.transitions import Rows, expectation
from counterplay.kernels.compiling import kernel, lean_kernel

EVALUATIONS = 400

_TOLERANCE = 1e-7  # on the change in a sweep, as a share of the range of the rewards
_LONGEST_CYCLE = 24
_TIE = 1e-13


class Plan(NamedTuple):
    """A deterministic commitment, and how it was found.

    Attributes:
        commitment: `[s]`, the leader's actions.
        value: Its exact value at the start against the follower.
        stopped: Why the work ended: `"converged"`, `"cycle"` or `"budget"`.
        sweeps: The number of sweeps of Algorithm 2 or 3.
        evaluations: The number of commitments whose exact value was computed.
    """

    commitment: Integers
    value: float
    stopped: str
    sweeps: int
    evaluations: int

    @property
    def converged(self) -> bool:
        """Whether it is the iteration's fixed point or, after a search, a local optimum."""
        return self.stopped == "converged"


def approximate_value_iteration(game: Game, follower: Follower, sweeps: int | None = None) -> Plan:
    """Algorithm 2 for a Boltzmann follower, and Algorithm 3 for an ε-greedy or an optimal one.

    They need not converge. In a cycle, or after `sweeps` (by default 50 / (1 − γ), and 100,000
    at most), the best of the latest iterates by exact value is returned.
    """
    if _checked(follower).model not in ("optimal", "boltzmann", "epsilon-greedy"):
        raise ValueError(
            "Algorithms 2 and 3 need an optimal, Boltzmann or epsilon-greedy follower, "
            f"got {checks.shown(follower.model)}"
        )
    checks.discount(game.discount, MAX_TIE_DISCOUNT)
    if sweeps is None:
        sweeps = min(round(50 / (1 - game.discount)), 100_000)
    iterates, stopped, sweeps = _iterate(game, follower, checks.integer("sweeps", sweeps, 1))
    values = [commitment_value(game, iterate, follower) for iterate in iterates]
    return Plan(iterates[np.argmax(values)], max(values), stopped, sweeps, len(values))


def plan_commitment(game: Game, follower: Follower, evaluations: int = EVALUATIONS) -> Plan:
    """Algorithm 2 or 3, and then a local search by exact value: see `LocalSearch`.

    The search starts from the better of that commitment and the joint optimum's, and never ends
    below either. Those algorithms know only Boltzmann and ε-greedy mistakes, so for any other
    follower it has the latter alone.

    Args:
        evaluations: The most commitments that the search may evaluate. The plan is `"converged"`
            if no change in one state improves it, and `"budget"` if some were left untried.
    """
    search = LocalSearch(game, _checked(follower), checks.integer("evaluations", evaluations))
    starts, sweeps, earlier = [game.best_commitment()], 0, 0
    if follower.model in ("boltzmann", "epsilon-greedy"):
        commitment, _, _, sweeps, earlier = approximate_value_iteration(game, follower)
        starts.append(commitment)
    commitment, value, finished = search.run(starts)
    stopped = "converged" if finished else "budget"
    return Plan(commitment, value, stopped, sweeps, earlier + len(search.values))


class PlannedFollower(NamedTuple):
    """A built-in follower, as the sweep takes it."""

    boltzmann: bool
    beta: float
    epsilon: float


@kernel
def _sweep(
    rows: Rows,
    shape: tuple[int, int, int],
    rewards: Floats,
    discount: float,
    follower: PlannedFollower,
    values: Floats,
    believed: Floats,
) -> Integers:
    """Lines 3 to 9 of Algorithm 2, or 3 to 8 of Algorithm 3, which differ only in the response.

    `values` is V and `believed` is V̂, the follower's own. Both are updated in place.
    """
    states, actions, moves = shape
    commitment, q, response = np.zeros(states, np.int64), np.empty(moves), np.empty(moves)
    for state in range(states):
        best = belief = 0.0
        for action in range(actions):
            first = (state * actions + action) * moves
            for move in range(moves):
                q[move] = rewards[state] + discount * expectation(rows, first + move, believed)
            top, future = _respond(follower, q, response), 0.0
            for move in range(moves):
                future += response[move] * expectation(rows, first + move, values)
            if action == 0 or future > best + _TIE * abs(best):
                commitment[state], best, belief = action, future, top
        values[state], believed[state] = rewards[state] + discount * best, belief
    return commitment


@lean_kernel
def _respond(follower: PlannedFollower, q: Floats, response: Floats) -> float:
    """Write the follower's probabilities into `response`, and return the highest of `q`."""
    greedy, total = 0, 0.0
    for move in range(1, len(q)):
        if q[move] > q[greedy]:
            greedy = move
    for move in range(len(q)):
        if follower.boltzmann:
            response[move] = math.exp(follower.beta * (q[move] - q[greedy]))
        else:
            response[move] = follower.epsilon / len(q) + (1 - follower.epsilon) * (move == greedy)
        total += response[move]
    for move in range(len(q)):
        response[move] /= total
    return q[greedy]


def _iterate(game: Game, follower: Follower, sweeps: int) -> tuple[list[Integers], str, int]:
    """Sweep from V = V̂ = 0. Return the last commitments, why it stopped, and after how long."""
    epsilon = follower.epsilon if follower.model == "epsilon-greedy" else 0
    model = PlannedFollower(follower.model == "boltzmann", float(follower.beta), float(epsilon))
    fixed = Rows.of(game.transitions), game.shape, game.rewards, game.discount, model
    rounding = _TIE * abs(game.rewards).max() / (1 - game.discount)
    tolerance = _TOLERANCE * np.ptp(game.rewards) + rounding
    values = np.zeros((2, game.shape[0]))
    latest: dict[bytes, Integers] = {}
    for sweep in range(sweeps):
        before = values.copy()
        if (sweeps - sweep) % _LONGEST_CYCLE == 0 or sweep == 0:
            landmark, latest = before, {}
        commitment = _sweep(*fixed, values[0], values[1])
        latest[commitment.tobytes()] = commitment
        if abs(values - before).max() <= tolerance:
            return [commitment], "converged", sweep + 1
        if len(latest) > 1 and abs(values - landmark).max() <= tolerance:
            return list(latest.values()), "cycle", sweep + 1
    return list(latest.values()), "budget", sweeps


def _checked(follower: Follower) -> Follower:
    if not isinstance(follower, Follower):
        raise ValueError(f"follower must be a Follower, got {checks.shown(follower)}")
    return follower
