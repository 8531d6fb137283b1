"""Where a dueling bandit's preferences come from."""

import os
from typing import Any

import numpy as np

from counterplay.core import checks
from counterplay.core.preferences import MAX_ARMS, Preferences, bradley_terry
from counterplay.core.readers import UNRANKED, UNSEEN, read_preferences
from counterplay.core.schedules import Phases
from counterplay.envs.base import Source


class PreferenceSource(Source[Phases]):
    """The user's preferences, or else Bradley-Terry ones with standard normal utilities.

    Args:
        arms: The number of generated arms: 10 by default.
        preferences: A matrix, a stack of matrices, a file, or what `read_preferences` returned.
        switch_at: With a stack, the first round of each new phase, counted from 0. By default
            the phases are equally long.
        unranked, unseen: How to read a file: see `core.read_preferences`.
        instance_seed: Fixes generated preferences, to those that this seed draws at a reset.
    """

    def __init__(
        self,
        horizon: int,
        *,
        arms: int | None = None,
        preferences: Any = None,
        switch_at: Any = None,
        unranked: str = "skip",
        unseen: str = "error",
        instance_seed: int | None = None,
    ) -> None:
        self.horizon, self.switch_at = horizon, switch_at
        self.arms = 10 if arms is None else checks.integer("arms", arms, 2, MAX_ARMS)
        checks.choice("unranked", unranked, UNRANKED)
        checks.choice("unseen", unseen, UNSEEN)
        if isinstance(preferences, str | os.PathLike):
            preferences = read_preferences(preferences, unranked, unseen)
        if isinstance(preferences, Preferences):
            self.fixed = Phases(preferences.matrix, horizon, switch_at, preferences.names)
        elif preferences is not None:
            self.fixed = Phases(preferences, horizon, switch_at)
        elif switch_at is not None:
            raise ValueError(
                f"switch_at={checks.shown(switch_at)} needs a stack of matrices as preferences"
            )
        if self.fixed is not None:
            self.arms = len(self.fixed.names)
            if arms not in (None, self.arms):
                raise ValueError(f"arms={arms} does not match the {self.arms} arms of preferences")
        self._fix(instance_seed)

    def draw(self, rng: np.random.Generator) -> Phases:
        """Stationary Bradley-Terry preferences."""
        return Phases(bradley_terry(rng.standard_normal(self.arms)), self.horizon)
