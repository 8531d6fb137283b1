"""Stochastic bandits in a native vector environment."""

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.envs.bandits.worlds import StochasticArms
from counterplay.envs.vector.adapters import Adapter


class ArmsAdapter(Adapter[StochasticArms]):
    """The feedback is the reward."""

    def read(self, stack: StochasticArms, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        return self._shown(stack, t, out[1:2].T), out[1]
