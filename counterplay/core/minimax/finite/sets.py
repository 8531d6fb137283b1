"""A finite set of MDPs that differ only in their transitions (section IV.2)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.frozen import Frozen
from counterplay.core.mdp import MDP, reward_table
from counterplay.core.problems import Problem
from counterplay.core.transitions import start_distribution

MAX_ENTRIES = 50_000_000


class MDPSet(Frozen):
    """MDPs with the same states, actions, rewards and start, played for a finite horizon.

    Args:
        transitions: `[m, s, a, s']`.
        rewards: `[s, a]` or `[s]`. Kept as the former.
        horizon: The number of rewards collected, the first of them undiscounted.
        start: A state, or a distribution over the states.
    """

    transitions: Floats
    rewards: Floats
    horizon: int
    discount: float
    start: Floats
    shape: tuple[int, int, int]  # MDPs, states, actions

    def __init__(
        self,
        transitions: ArrayLike,
        rewards: ArrayLike,
        horizon: int,
        discount: float = 1.0,
        start: ArrayLike = 0,
    ) -> None:
        table = _stack(transitions)
        _, states, actions = shape = table.shape[:3]
        self._set(
            transitions=table,
            rewards=reward_table(rewards, states, actions).reshape(states, -1) + np.zeros(actions),
            horizon=checks.integer("horizon", horizon, 1),
            discount=checks.number("discount", discount, 0, 1),
            start=start_distribution(start, states),
            shape=shape,
        )

    @cached_property
    def gaps(self) -> Floats:
        """`[t, s, a, m]`: γᵗ (V*ₜ − Q*ₜ) in each MDP. Their expected sum is a policy's regret."""
        mdps, states, actions = self.shape
        checks.integer("horizon", self.horizon, 1, MAX_ENTRIES // (mdps * states * actions))
        work = self.horizon * self.transitions.size
        checks.at_most("horizon × transitions", work, checks.MAX_OPERATIONS, horizon=self.horizon)
        gaps, values = np.zeros((self.horizon, states, actions, mdps)), np.zeros((mdps, states))
        for t in reversed(range(self.horizon)):
            q = self.rewards + self.discount * np.einsum("msat,mt->msa", self.transitions, values)
            values = q.max(axis=2)
            gaps[t] = self.discount**t * (values[..., None] - q).transpose(1, 2, 0)
        gaps.flags.writeable = False
        return gaps

    def member(self, number: int) -> MDP:
        """One of the MDPs."""
        return MDP(self.transitions[number], self.rewards, self.discount, self.start)

    def prior(self, prior: ArrayLike | None = None) -> Floats:
        """Validate a distribution over the MDPs. None is the uniform one."""
        if prior is None:
            return np.full(self.shape[0], 1 / self.shape[0])
        return checks.distributions("prior", prior, self.shape[:1])

    def equals(self, other: "MDPSet") -> bool:
        """Whether another set is the same, but for the rounding of its distributions."""
        mine, theirs = self.to_arrays(), other.to_arrays()
        return self.shape == other.shape and all(
            np.allclose(mine[name], theirs[name], rtol=1e-12, atol=0) for name in mine
        )

    def to_arrays(self) -> dict[str, Any]:
        """The constructor's arguments, which `FiniteMDPSet-v0` and `minimax_bayes` take too."""
        arrays = {name: getattr(self, name).copy() for name in ("transitions", "rewards", "start")}
        return arrays | {"horizon": self.horizon, "discount": self.discount}

    def __repr__(self) -> str:
        return f"MDPSet(shape={self.shape}, horizon={self.horizon}, discount={self.discount})"


@dataclass(frozen=True, eq=False)
class MDPSetProblem(Problem):
    """Act in an unknown member of a known set, drawn from a known prior."""

    kind = "mdp-set"
    rewards_known = True

    mdps: MDPSet
    prior: Floats

    @property
    def states(self) -> int:
        """The number of states."""
        return self.mdps.shape[1]

    @property
    def actions(self) -> int:
        """The number of actions."""
        return self.mdps.shape[2]

    @property
    def discount(self) -> float:
        """γ."""
        return self.mdps.discount


@dataclass(frozen=True, eq=False)
class NatureProblem(Problem):
    """Choose a prior over a known set of MDPs, once, and be paid the agent's regret."""

    kind = "nature"
    rewards_known = instance_known = True
    has_regret = False

    mdps: MDPSet


def random_mdp_set(
    mdps: int = 16,
    states: int = 5,
    actions: int = 3,
    horizon: int = 5,
    discount: float = 1.0,
    seed: int = 0,
) -> MDPSet:
    """The paper's instances: rows uniform on the simplex, and 1 for action 0 in the last state."""
    sizes = {"mdps": mdps, "states": states, "actions": actions}
    mdps, states, actions = (checks.integer(name, size, 1) for name, size in sizes.items())
    _check_size(mdps * states * actions * states, **sizes)
    rng = np.random.RandomState(checks.integer("seed", seed, 0, 2**32 - 1))  # as the authors drew
    weights, rewards = (
        rng.exponential(1, (mdps, states, actions, states)),
        np.zeros((states, actions)),
    )
    rewards[-1, 0] = 1
    return MDPSet(weights / weights.sum(axis=-1, keepdims=True), rewards, horizon, discount)


def check_set(mdps: object) -> None:
    """Refuse anything but a set."""
    if not isinstance(mdps, MDPSet):
        raise ValueError(f"mdps must be an MDPSet, got {checks.shown(mdps)}")


def _stack(transitions: ArrayLike) -> Floats:
    if isinstance(transitions, list | tuple):
        shapes = [checks.array(f"transitions[{m}]", one).shape for m, one in enumerate(transitions)]
        for m, shape in enumerate(shapes):
            if shape != shapes[0]:
                raise ValueError(
                    f"transitions[{m}] has shape {shape}, but transitions[0] has {shapes[0]}"
                )
    _check_size(getattr(transitions, "size", 0))
    table = checks.distributions("transitions", transitions, (None,) * 4)
    if table.shape[1] != table.shape[3] or not table.size:
        raise ValueError(f"transitions must have shape (M, S, A, S), got {table.shape}")
    return table


def _check_size(entries: int, **sizes: int) -> None:
    checks.at_most("the entries of transitions", entries, MAX_ENTRIES, **sizes)
