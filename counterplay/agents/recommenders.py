"""The kernel forms of `recommend()`, which the compiled loop scores without a return to Python."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from counterplay.core.checks import Floats
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, argmax, restore, saved

NO_SUCH_ARM = -math.inf  # in place of a regret


class Recommender(Protocol):
    """Reads an algorithm's best guess, and changes nothing in it."""

    def regret(self, algorithm: Any, observed: int, world: Any, played: int) -> float:
        """The world's score of that guess, after the rounds that each of the two has seen."""


class Silent(NamedTuple):
    """There is no guess, or no score."""

    nothing: float = math.nan

    @lean_kernel
    def regret(self, algorithm: Any, observed: int, world: Any, played: int) -> float:
        """NaN."""
        return self.nothing


class OwnGuess(NamedTuple):
    """The arm that the algorithm's kernel `recommend()` returns."""

    arms: int

    @lean_kernel
    def regret(self, algorithm: Any, observed: int, world: Any, played: int) -> float:
        """Its score."""
        arm = algorithm.recommend()
        return world.score(arm) if 0 <= arm < self.arms else NO_SUCH_ARM


class HighestScore(NamedTuple):
    """The arm for which the algorithm's kernel `arm_score(t, arm)` is highest."""

    scores: Floats  # [arm], scratch
    rng: KernelStream  # the algorithm's, which breaks ties and is then put back

    @classmethod
    def of(cls, arms: int, owner: object) -> "HighestScore":
        """If the `owner` has no `rng`, a stream of zeros picks the first of tied arms."""
        rng = getattr(owner, "rng", None)
        return cls(np.zeros(arms), rng if isinstance(rng, np.ndarray) else np.zeros(4, np.uint64))

    @lean_kernel
    def regret(self, algorithm: Any, observed: int, world: Any, played: int) -> float:
        """Its score."""
        for arm in range(len(self.scores)):
            self.scores[arm] = algorithm.arm_score(observed, arm)
        before = saved(self.rng)
        best = argmax(self.rng, self.scores)
        restore(self.rng, before)
        return world.score(best)


class Scores(NamedTuple):
    """An algorithm's `arm_score` of every arm, for a caller in Python."""

    algorithm: Any
    values: Floats  # [arm]

    @lean_kernel
    def refresh(self, t: int) -> None:
        """Write them as they are after t rounds."""
        for arm in range(len(self.values)):
            self.values[arm] = self.algorithm.arm_score(t, arm)
