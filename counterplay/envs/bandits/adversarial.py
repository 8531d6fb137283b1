"""The adversarial bandit as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any, ClassVar, SupportsIndex

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.bandits.instances import Adversary
from counterplay.core.bandits.problems import BanditProblem, Range
from counterplay.core.checks import Floats, Integers
from counterplay.envs.bandits import pictures
from counterplay.envs.bandits.adversaries import AdversarySource
from counterplay.envs.bandits.worlds import ChosenRewards
from counterplay.envs.base import Forecast, Step
from counterplay.envs.canvas import Frame
from counterplay.envs.compiled import KernelEnv
from counterplay.envs.networks import NetworkView


def reward_space(reward_range: Range) -> spaces.Box:
    """The space of the latest reward, which is 0 at reset."""
    return spaces.Box(min(reward_range[0], 0), max(reward_range[1], 0), (1,), np.float64)


class AdversarialBanditEnv(KernelEnv[Adversary]):
    """Keep up with the best arm in hindsight, on rewards that follow no law.

    Args:
        horizon: The number of pulls: 10,000, or the length of `rewards`.

    Action:
        `Discrete(K)`: the arm. An adaptive adversary has set this round's rewards without it.

    Observation:
        `Box(1)`: the latest reward. 0 at reset.

    Reward:
        What the adversary set for the arm. The regret is the rise in the best arm's total less
        that reward, and can be negative.
    """

    network_view = NetworkView()
    source_type = AdversarySource
    directions: ClassVar = {"earned": "higher"}
    source: AdversarySource
    _history: Integers

    def __init__(
        self, *, horizon: int | None = None, render_mode: str | None = None, **adversary: Any
    ) -> None:
        source = self.source_type(horizon, **adversary)
        super().__init__(source, source.horizon, render_mode)
        self.action_space = spaces.Discrete(source.arms)
        self.observation_space = reward_space(source.reward_range)
        self._problem = BanditProblem(source.arms, source.reward_range, **self._problem_fields())
        self.calls_python = source.fixed is not None and callable(source.fixed.rule)

    @property
    def problem(self) -> BanditProblem:
        """The number of arms, the horizon and the range of the rewards."""
        return self._problem

    @property
    def all_rewards(self) -> Floats:
        """`[arm]`, what each paid in the latest round, for an agent with `full_feedback`."""
        return self.world.paid

    def step(self, action: SupportsIndex) -> Step:
        """Pull an arm."""
        if self.t >= self._last:
            raise self.out_of_turn()
        arm = checks.index("action", action, self.source.arms)
        if self.calls_python and callable(rule := self.instance.rule):
            self._consult(rule)
            self._history[self.t] = arm
        reward, regret = self._step.call(self.t, arm)
        self.t += 1
        return np.array((reward,)), reward, *self._flags(), {"regret": regret}

    def score(self, recommendation: SupportsIndex) -> float:
        """How much less an arm was worth in the latest round than that round's best."""
        row = self.world.rewards[self.world.phase[0]]
        return float(row.max() - row[checks.index("the recommended arm", recommendation, len(row))])

    def metrics(self) -> dict[str, float]:
        """What the learner `earned`, and as `total_0`, `total_1`, … what each arm would have."""
        totals = {f"total_{arm}": total for arm, total in enumerate(self.world.totals.tolist())}
        return {"earned": float(self.world.ledger[0]), **totals}

    def forecast(self, action: int) -> Forecast | None:
        """Where rewards are coins, the arm's chance of paying."""
        if not self.instance.coins:
            return None
        phase = np.searchsorted(self.instance.ends, self.t, side="right")
        return Forecast.coin(self.instance.rewards[phase, action], lambda step: int(step[1]))

    def _consult(self, adversary: Callable[[Integers], ArrayLike]) -> None:
        """Have the user's function set this round's rewards, from the past actions alone."""
        if self.t == len(self._history):
            self._history = np.append(self._history, np.zeros_like(self._history))
        past = self._history[: self.t]
        past.flags.writeable = False
        name, shape = f"in round {self.t}, the adversary's rewards", (self.source.arms,)
        self.world.rewards[0] = checks.array(
            name, adversary(past), shape, *self.source.reward_range
        )

    def _start(self) -> Floats:
        self._enter(ChosenRewards.of(self.instance, self._noise))
        self._history = np.zeros(64, np.int64)
        return np.zeros(1)

    def _render(self) -> Frame:
        world, rounds = self.world, max(self.t, 1)
        earned = {"what the learner earned": world.ledger[0] / rounds}
        return pictures.arms("Mean reward in hindsight", world.totals / rounds, world.pulls, earned)
