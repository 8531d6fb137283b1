"""A compiled environment. It states a `BanditProblem`, so every bandit agent can play it."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from counterplay import extend
from counterplay.extend import Floats, KernelStream, checks, lean_kernel, uniform


class Tides(NamedTuple):
    """The instance: the truth, which no agent is given."""

    phases: Floats
    period: float

    @lean_kernel
    def mean(self, t: int, arm: int) -> float:
        return 0.5 + 0.4 * math.sin(2 * math.pi * (t / self.period + self.phases[arm]))


class TideSource(extend.Source[Tides]):
    """Takes the arguments that describe an instance, and draws one at each reset."""

    def __init__(self, *, arms: int = 5, period: float = 5000) -> None:
        self.arms = checks.integer("arms", arms, 2, 2000)
        self.period = checks.positive("period", period)

    def draw(self, rng: np.random.Generator) -> Tides:
        return Tides(rng.random(self.arms), self.period)


class Shore(NamedTuple):
    """The world of one episode."""

    tides: Tides
    rng: KernelStream

    @lean_kernel
    def step(self, t: int, arm: int) -> tuple[float, float]:
        """The reward, and the regret against the arm that is best in this round."""
        best, mean = 0.0, self.tides.mean(t, arm)
        for other in range(len(self.tides.phases)):
            best = max(best, self.tides.mean(t, other))
        return 1.0 * (uniform(self.rng) < mean), best - mean


class TidalBandit(extend.KernelEnv[Tides]):
    """Bernoulli arms whose means follow sine waves, each with a phase of its own."""

    source_type = TideSource

    def __init__(self, *, horizon: int = 20_000, render_mode: str | None = None, **tides: Any):
        source = TideSource(**tides)
        super().__init__(source, horizon, render_mode)
        self.action_space = spaces.Discrete(source.arms)
        self.observation_space = spaces.Box(0, 1, (1,), np.float64)

    @property
    def problem(self) -> extend.BanditProblem:
        return extend.BanditProblem(int(self.action_space.n), **self._problem_fields())

    def forecast(self, action: int) -> extend.Forecast:
        """Lets `check_environment` hold sampled steps against the model."""
        return extend.Forecast.coin(self.instance.mean(self.t, action), lambda step: int(step[1]))

    def _start(self) -> Floats:
        self._enter(Shore(self.instance, self._noise))
        return np.zeros(1)

    def _render(self) -> np.ndarray:
        arms = range(self.action_space.n)

        def draw(axes: Any) -> None:
            axes.bar(arms, [self.instance.mean(self.t, arm) for arm in arms])
            axes.set(title=f"Round {self.t}", xlabel="arm", ylabel="mean", ylim=(0, 1))

        return extend.frame(draw)
