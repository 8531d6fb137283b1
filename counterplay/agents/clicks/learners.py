"""What platforms run: Thompson sampling and ε-greedy, which take no account of incentives."""

from typing import NamedTuple

import numpy as np

from counterplay.agents.clicks.base import Mechanism, Outcome
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.clicks.problems import ClickProblem
from counterplay.core.streams import agent_stream
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, argmax, beta, uniform

SIGNALS = ("clicks", "reward", "product")


class Signal(NamedTuple):
    """Each arm's samples of what a mechanism maximises: s, μ or s·μ."""

    is_click: bool
    needs_click: bool
    pulls: Floats
    counts: Floats
    sums: Floats

    @classmethod
    def of(cls, on: str, arms: int) -> "Signal":
        """Before the first round."""
        checks.choice("on", on, SIGNALS)
        return cls(on == "clicks", on == "reward", *(np.zeros(arms) for _ in range(3)))

    @lean_kernel
    def take(self, arm: int, outcome: Outcome) -> None:
        """Count an outcome."""
        click, reward = outcome
        self.pulls[arm] += 1
        self.counts[arm] += click if self.needs_click else 1.0
        self.sums[arm] += click if self.is_click else reward


class Sampling(NamedTuple):
    """Beta posteriors from a uniform prior."""

    signal: Signal
    draws: Floats  # scratch
    rng: KernelStream

    @lean_kernel
    def act(self, t: int) -> int:
        """The arm with the highest draw."""
        self.prioritise(t, self.draws)
        return argmax(self.rng, self.draws)

    @lean_kernel
    def prioritise(self, t: int, priorities: Floats) -> None:
        """A draw from each arm's posterior."""
        for arm in range(len(priorities)):
            count, total = self.signal.counts[arm], self.signal.sums[arm]
            priorities[arm] = beta(self.rng, 1 + total, 1 + count - total)

    @lean_kernel
    def observe(self, t: int, arm: int, outcome: Outcome) -> None:
        """Count the outcome."""
        self.signal.take(arm, outcome)

    @lean_kernel
    def arm_score(self, t: int, arm: int) -> float:
        """The arm's pulls."""
        return self.signal.pulls[arm]


class Exploring(NamedTuple):
    """Sample means, and a chance of ignoring them."""

    signal: Signal
    epsilon: float
    means: Floats  # ∞ until an arm is shown, and then 0 until it has a sample
    scratch: Floats
    rng: KernelStream

    @lean_kernel
    def act(self, t: int) -> int:
        """The arm with the highest mean or, when exploring, any."""
        self.prioritise(t, self.scratch)
        return argmax(self.rng, self.scratch)

    @lean_kernel
    def prioritise(self, t: int, priorities: Floats) -> None:
        """The means, or with chance ε a tie of all arms."""
        explores = uniform(self.rng) < self.epsilon
        for arm in range(len(priorities)):
            priorities[arm] = 0.0 if explores else self.means[arm]

    @lean_kernel
    def observe(self, t: int, arm: int, outcome: Outcome) -> None:
        """Count the outcome."""
        self.signal.take(arm, outcome)
        self.means[arm] = self.signal.sums[arm] / max(self.signal.counts[arm], 1.0)

    @lean_kernel
    def arm_score(self, t: int, arm: int) -> float:
        """The arm's pulls."""
        return self.signal.pulls[arm]


class Thompson(Mechanism):
    """Thompson sampling.

    Args:
        on: What it maximises: `"clicks"`, the `"reward"` after a click, or their `"product"`, the
            reward of an impression.
    """

    def __init__(
        self, problem: ClickProblem, seed: int | None = None, *, on: str = "clicks"
    ) -> None:
        signal = Signal.of(on, problem.arms)
        super().__init__(problem, Sampling(signal, np.zeros(problem.arms), agent_stream(seed)))


class EpsilonGreedy(Mechanism):
    """ε-greedy. It first shows every arm once.

    Args:
        on: As for `Thompson`.
        epsilon: The chance of showing a random arm, or a random slate.
    """

    def __init__(
        self,
        problem: ClickProblem,
        seed: int | None = None,
        *,
        on: str = "clicks",
        epsilon: float = 0.1,
    ) -> None:
        arms, epsilon = problem.arms, checks.number("epsilon", epsilon, 0, 1)
        means, rng = np.full(arms, np.inf), agent_stream(seed)
        super().__init__(
            problem, Exploring(Signal.of(on, arms), epsilon, means, np.zeros(arms), rng)
        )
