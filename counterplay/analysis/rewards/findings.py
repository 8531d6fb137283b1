"""What `infer` finds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from counterplay.agents.airl import AirlFit
from counterplay.analysis.rewards.validation import HeldOut
from counterplay.core import MaxEntFit, Posterior
from counterplay.core.checks import Floats, Integers


@dataclass(frozen=True, eq=False, repr=False)
class Inference:
    """A reward that explains an expert's logs.

    Attributes:
        rewards: `[s]`, or `[s, a]` for rewards on actions. Unless β was given, they are those of
            an expert with β = 1. Without features their mean over the states visited is 0.
        low, high: The ends of their credible intervals at `level`, if the method has any.
        policy: `[s, a]`, the chance that the fitted expert takes each action. With estimated
            transitions it is blended with the actions seen.
        weights: `[k]`, those of the features, if there were any.
        diagnostics: The size of the logs, how much of the model they show, and the method's own.
        held_out: The fit to episodes that a first fit did not see, unless none were held out.
        notes: What the data cannot identify.
        states, actions: Their names, by number.
        counts: `[s, a]`, how often the expert took each action.
        transitions: `(S·A, S)`. A row of estimated ones sums to the share that is known.
        fit: The method's own result, with any states that stand for unknown outcomes.
    """

    method: str
    discount: float
    rewards: Floats
    low: Floats | None
    high: Floats | None
    level: float
    policy: Floats
    weights: Floats | None
    diagnostics: dict[str, float]
    held_out: HeldOut | None
    notes: list[str]
    states: list[str]
    actions: list[str]
    counts: Integers
    transitions: sparse.csr_array
    fit: Posterior | MaxEntFit | AirlFit

    def summary(self) -> pd.DataFrame:
        """A row a state, or a state and action: the reward, its interval, and the steps seen."""
        if self.rewards.ndim == 1:
            names, steps = {"state": self.states}, self.counts.sum(axis=1)
        else:
            states, steps = np.repeat(self.states, len(self.actions)).tolist(), self.counts
            names = {"state": states, "action": self.actions * len(self.states)}
        figures = {"reward": self.rewards, "low": self.low, "high": self.high, "steps": steps}
        return pd.DataFrame(names | {k: v.ravel() for k, v in figures.items() if v is not None})

    def __repr__(self) -> str:
        return f"Inference(method={self.method!r}, states={len(self.states)})"
