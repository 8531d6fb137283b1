"""Short dueling bandits, for an RL agent that learns how to explore."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.envs.base import Step
from counterplay.envs.dueling.bandit import DuelingBanditEnv
from counterplay.envs.dueling.sources import PreferenceSource
from counterplay.envs.dueling.vector import RedrawnDuelsAdapter
from counterplay.envs.dueling.worlds import PhasedDuels
from counterplay.kernels.compiling import lean_kernel

MAX_ARMS = 100


class _FewArms(PreferenceSource):
    default_arms = 3


class DuelingBanditMetaEnv(DuelingBanditEnv):
    """Learn a dueling algorithm: each short episode draws new arms, and terminates.

    Args:
        arms: 3 by default, and 100 at most.
        horizon, regret, preferences, …: See `DuelingBanditEnv`.

    Action:
        `MultiDiscrete([K, K])`: two arms. An arm may meet itself.

    Observation:
        `Box(−1, 1)`: the latest outcome and t / T. Then the mean (wins − losses) / (duels + 2) of
        each arm and of each pair a < b, and their counts √(duels / T) in the same order. A duel
        of an arm with itself is not counted.

    Reward:
        The negative regret, hidden in evaluation.
    """

    network_view = None
    source_type = _FewArms
    vector_adapter = RedrawnDuelsAdapter
    terminates = True

    def __init__(self, *, horizon: int = 100, **arguments: Any) -> None:
        super().__init__(horizon=horizon, **arguments)
        arms = checks.integer("arms", self.source.arms, 2, MAX_ARMS)
        self.observation_space = spaces.Box(-1, 1, (2 + arms * (arms + 1),), np.float32)
        self._problem = replace(self._problem, observation_space=self.observation_space)

    def step(self, action: ArrayLike) -> Step:
        """Play one duel."""
        outcome, reward, terminated, truncated, info = super().step(action)
        return self.statistics(self.world, self.t, outcome), reward, terminated, truncated, info

    def _start(self) -> NDArray[np.float32]:
        world = self._world()
        assert isinstance(world, PhasedDuels)  # this source never drifts
        self._enter(world._replace(wins=np.zeros((self.source.arms,) * 2)))
        return self.statistics(self.world, self.t, 0)

    def statistics(
        self, world: PhasedDuels, t: int | Integers, outcome: ArrayLike
    ) -> NDArray[np.float32]:
        """The observation of a world, or of a stack of them."""
        arms, size = self.source.arms, 2 + self.source.arms * (self.source.arms + 1)
        shown = np.empty((*world.wins.shape[:-2], size), np.float32)
        shown[..., 0], shown[..., 1] = outcome, t / self.horizon
        _describe_duels(world.wins.reshape(-1, arms, arms), self.horizon, shown.reshape(-1, size))
        return shown


@lean_kernel
def _describe_duels(wins: Floats, horizon: int, shown: NDArray[np.float32]) -> None:
    arms, half = wins.shape[1], shown.shape[1] // 2 - 1
    for copy in range(len(wins)):
        pair = 2 + arms
        for arm in range(arms):
            leads = duels = 0.0
            for other in range(arms):
                won, lost = wins[copy, arm, other], wins[copy, other, arm]
                if other != arm:
                    leads, duels = leads + won - lost, duels + won + lost
                if other > arm:
                    shown[copy, pair] = (won - lost) / (won + lost + 2)
                    shown[copy, pair + half] = math.sqrt((won + lost) / horizon)
                    pair += 1
            shown[copy, 2 + arm] = leads / (duels + 2)
            shown[copy, 2 + arm + half] = math.sqrt(duels / horizon)
