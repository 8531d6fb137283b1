"""Click-bandits in a native vector environment."""

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.envs.clicks.worlds import Clicks
from counterplay.envs.vector.adapters import Adapter


class ClicksAdapter(Adapter[Clicks]):
    """The feedback is the click and its reward, and the reward is the platform's utility."""

    def read(self, stack: Clicks, t: Integers, out: Floats) -> tuple[np.ndarray, Floats]:
        """The observations and the rewards."""
        return self._shown(stack, t, out[1:].T), stack.best - out[0]
