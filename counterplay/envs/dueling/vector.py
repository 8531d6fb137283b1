"""Dueling bandits in a native vector environment."""

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.envs.dueling.worlds import Duels
from counterplay.envs.vector.adapters import Adapter


class DuelsAdapter(Adapter[Duels]):
    """The feedback is the outcome, and the reward is minus the regret."""

    model = ("matrices", "regrets", "ends", "utilities")

    def read(self, stack: Duels, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        return self._shown(stack, t, out[1].astype(np.int64)), -out[0]
