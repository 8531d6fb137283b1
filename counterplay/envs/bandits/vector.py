"""Stochastic bandits in a native vector environment."""

from typing import Any

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.envs.vector.adapters import Adapter


class ArmsAdapter(Adapter):
    """The feedback is the reward."""

    def read(self, stack: Any, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        return self._shown(stack, t, out[1:2].T), out[1]
