"""The truths behind bandits with scalar feedback."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from counterplay.core import checks
from counterplay.core.bandits.domains import Domain
from counterplay.core.bandits.problems import Range
from counterplay.core.checks import Floats, Integers
from counterplay.core.frozen import Frozen
from counterplay.core.phases import switch_times
from counterplay.core.problems import MAX_ARMS, MAX_HORIZON

MAX_EXPORT = 10**8  # entries of a table that is spelt out round by round
MAX_MEANS = 10**7  # of all the phases of `SwitchingMeans`


class Arms(Frozen):
    """Stochastic arms: Bernoulli, or Gaussian with the standard deviation `noise`."""

    means: Floats
    noise: float | None

    def __init__(self, means: ArrayLike, noise: float | None = None) -> None:
        bounds = (0, 1) if noise is None else (-1e100, 1e100)
        means = checks.array("means", means, (None,), *bounds)
        checks.integer("the number of means", len(means), 2, MAX_ARMS)
        self._set(means=means, noise=None if noise is None else checks.positive("noise", noise))

    def lai_robbins(self) -> float:
        """C = Σ gap / KL(arm ‖ best arm), over the worse arms.

        An agent that learns on all arms of this kind has a regret of at least (C − o(1)) ln T
        (Lai and Robbins, "Asymptotically Efficient Adaptive Allocation Rules", 1985).
        """
        best = self.means.max()
        worse = self.means[self.means < best]
        with np.errstate(all="ignore"):
            if self.noise is not None:
                return float((2 * self.noise**2 / (best - worse)).sum())
            divergences = rel_entr(worse, best) + rel_entr(1 - worse, 1 - best)
            return float(((best - worse) / np.maximum(divergences, 2 * (best - worse) ** 2)).sum())

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `Bandit-v0` these arms."""
        if self.noise is None:
            return {"means": self.means.copy()}
        return {"means": self.means.copy(), "distribution": "gaussian", "noise": self.noise}


class SwitchingMeans(Frozen):
    """Stochastic arms whose means hold for a phase and then switch.

    Args:
        means: `[phase, arm]`.
        horizon: The number of rounds.
        switch_at: The first round of each phase after the first, counted from 0. By default the
            phases are equally long.
        noise: As for `Arms`.
    """

    means: Floats
    horizon: int
    switch_at: Integers
    noise: float | None

    def __init__(
        self,
        means: ArrayLike,
        horizon: int,
        switch_at: ArrayLike | None = None,
        noise: float | None = None,
    ) -> None:
        bounds = (0, 1) if noise is None else (-1e100, 1e100)
        means = checks.array("means, with a row for each phase,", means, (None, None), *bounds)
        checks.integer("the number of means", means.size, 2, MAX_MEANS)
        horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)
        self._set(means=means, horizon=horizon, noise=Arms(means[0], noise).noise)
        self._set(switch_at=switch_times(switch_at, len(means), horizon, "row of means"))

    def means_at(self, t: int) -> Floats:
        """The means of round `t`, counted from 0."""
        return self.means[np.searchsorted(self.switch_at, t, side="right")]

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `SwitchingBandit-v0` these arms."""
        times = {"switch_at": self.switch_at.copy(), "horizon": self.horizon}
        return Arms(self.means[0], self.noise).to_arrays() | times | {"means": self.means.copy()}


class Adversary(Frozen):
    """The rewards of every arm in every round, stored by phase or by rule.

    Attributes:
        rewards: `[phase, arm]`.
        ends: `[phase]`, the first round after it.
        coins: Whether `rewards` are chances of paying 1, tossed anew for each arm in each round.
        rule: None for an oblivious adversary. Else a name, or a function from the past actions
            to this round's rewards, which replaces `rewards`.
        favourite: The arm that a built-in sequence favours, in its first phase if it rotates.
    """

    rewards: Floats
    ends: Integers
    coins: bool
    rule: str | Callable[[Integers], ArrayLike] | None
    favourite: int | None
    reward_range: Range

    def __init__(
        self,
        rewards: ArrayLike,
        ends: Sequence[int] | Integers,
        *,
        coins: bool = False,
        rule: str | Callable[[Integers], ArrayLike] | None = None,
        favourite: int | None = None,
        reward_range: Range = (0.0, 1.0),
    ) -> None:
        rewards = checks.array("rewards", rewards, (len(ends), None), *reward_range)
        checks.integer("the number of arms in rewards", rewards.shape[1], 2, MAX_ARMS)
        self._set(rewards=rewards, ends=np.array(ends, np.int64), coins=coins, rule=rule)
        self._set(favourite=favourite, reward_range=reward_range)

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `AdversarialBandit-v0` this sequence, round by round."""
        if self.rule is not None:
            raise ValueError("an adaptive adversary has no table: its rewards depend on the play")
        size = int(self.ends[-1]) * self.rewards.shape[1]
        checks.integer("horizon × arms, for a table,", size, 1, MAX_EXPORT)
        rewards = self.rewards.repeat(np.diff(self.ends, prepend=0), axis=0)
        return {"rewards": rewards, "coins": self.coins, "reward_range": self.reward_range}


class LinearUtilities(Frozen):
    """The gradients `utilities[t, i]` on a domain. A single row holds for every round."""

    utilities: Floats
    domain: Domain
    reward_range: Range

    def __init__(
        self, utilities: ArrayLike, domain: Domain, reward_range: Range = (-1.0, 1.0)
    ) -> None:
        utilities = np.atleast_2d(checks.array("utilities", utilities))
        utilities = checks.array("utilities", utilities, (None, domain.dimension))
        low, high = reward_range
        slack = 1e-9 * (high - low)
        for reach in (domain.support(utilities), -domain.support(-utilities)):
            if (wrong := np.flatnonzero((reach < low - slack) | (reach > high + slack))).size:
                raise ValueError(
                    f"utilities[{wrong[0]}] pays {reach[wrong[0]]:g} on the domain, "
                    f"outside reward_range=({low:g}, {high:g})"
                )
        self._set(utilities=utilities, domain=domain, reward_range=reward_range)

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `LinearBandit-v0` these utilities."""
        utilities = self.utilities[0] if len(self.utilities) == 1 else self.utilities
        stated = {"utilities": utilities.copy(), "reward_range": self.reward_range}
        return stated | self.domain.to_arrays()
