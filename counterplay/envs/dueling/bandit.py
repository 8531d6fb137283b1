"""The dueling bandit as a Gymnasium environment."""

from typing import Any

from gymnasium import spaces

from counterplay.core import checks
from counterplay.core.problems import DuelProblem
from counterplay.core.schedules import Phases
from counterplay.core.winners import REGRETS
from counterplay.envs.base import KernelEnv, Step
from counterplay.envs.dueling import picture
from counterplay.envs.dueling.sources import PreferenceSource
from counterplay.envs.dueling.worlds import PhasedDuels, phase_regrets


class DuelingBanditEnv(KernelEnv[Phases]):
    """Find the arm that is preferred, from comparisons of two arms at a time.

    Args:
        horizon: The number of duels.
        regret: `"condorcet"`, `"copeland"`, `"borda"` or `"von-neumann"`. The first three are
            measured against each round's winner, the last against the best arm in hindsight.

    Action:
        `MultiDiscrete([K, K])`: two arms. An arm may meet itself.

    Observation:
        `Discrete(2)`: 1 if the first arm won and 0 if it lost. 0 at reset.

    Reward:
        The negative regret, hidden in evaluation. Paid the outcome instead, an agent would learn
        to pair the best arm with the worst.
    """

    source_type = PreferenceSource
    source: PreferenceSource

    def __init__(
        self,
        *,
        horizon: int = 10_000,
        regret: str = "condorcet",
        render_mode: str | None = None,
        **preferences: Any,
    ) -> None:
        self.regret = checks.choice("regret", regret, REGRETS)
        super().__init__(self.source_type(horizon, **preferences), horizon, render_mode)
        self.action_space = spaces.MultiDiscrete([self.source.arms] * 2)
        self.observation_space = spaces.Discrete(2)
        self._problem = DuelProblem(self.source.arms, **self._told())
        if self.source.fixed is not None:
            phase_regrets(self.source.fixed.matrices, regret)  # refuse now, and not at reset

    @property
    def problem(self) -> DuelProblem:
        """The number of arms and the horizon."""
        return self._problem

    def step(self, action: Any) -> Step:
        """Play one duel."""
        if self.t >= self._last:
            raise self.out_of_turn()
        outcome, regret = self._step.call(self.t, self._problem.pair(action))
        self.t += 1
        return outcome, -regret, False, self.t == self._last, {"regret": regret}

    def score(self, recommendation: Any) -> float:
        """The regret of pairing an arm with itself."""
        arm = checks.index("the recommended arm", recommendation, self.source.arms)
        return self.world.score(arm)

    def _start(self) -> int:
        self._enter(PhasedDuels.of(self.instance, self.regret, self._noise))
        return 0

    def _render(self) -> Any:
        matrix = self.instance.matrix_at(max(self.t - 1, 0))
        return picture.pixels(matrix, self.instance.names, self.t, self.world.latest)
