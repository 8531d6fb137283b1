"""What is unknown about a reward, and what kind of expert pursues it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.irl.charts import RewardChart, ValueChart
from counterplay.core.irl.experts import EXPERTS, MAX_STATES, Expert
from counterplay.core.irl.likelihood import Likelihood

MAX_PARAMETERS = 4000
MAX_FEATURE = 1e6


@dataclass(frozen=True, eq=False)
class RewardModel:
    """The expert, and the form of the reward. The default is the thesis's."""

    soft: bool = False
    per_action: bool = False
    features: Floats | None = None

    @classmethod
    def of(cls, expert: str, features: ArrayLike | None, reward_on: str | None) -> "RewardModel":
        """Validate these arguments of `sample_rewards`."""
        soft = checks.choice("expert", expert, EXPERTS) == "soft"
        if reward_on is not None:
            checks.choice("reward_on", reward_on, ["state", "state-action"])
        if features is None:
            return cls(soft, reward_on == "state-action")
        table = checks.array("features", features, low=-MAX_FEATURE, high=MAX_FEATURE)
        shapes = {"state": {2: "(s, k)"}, "state-action": {3: "(s, a, k)"}}
        allowed = shapes[reward_on] if reward_on else shapes["state"] | shapes["state-action"]
        if table.ndim not in allowed or not table.size:
            wanted = " or ".join(allowed.values())
            raise ValueError(f"features must have shape {wanted}, got {table.shape}")
        return cls(soft, table.ndim == 3, table)

    @property
    def plain(self) -> bool:
        """Whether it is a Boltzmann expert with a free reward in each state."""
        return not (self.soft or self.per_action) and self.features is None

    def shape(self, likelihood: Likelihood) -> tuple[int, ...]:
        """That of a reward, `(S,)` or `(S, A)`, checked against the demonstrations."""
        shape: tuple[int, ...] = (likelihood.states,)
        if self.per_action:
            if len(actions := sorted(set(likelihood.actions))) > 1:
                raise ValueError(
                    f"rewards on state and action need the same number of actions in all "
                    f"demonstrations, got {actions}"
                )
            shape += (actions[0],)
        if self.features is not None and self.features.shape[:-1] != shape:
            wanted = ", ".join(map(str, shape))
            raise ValueError(f"features must have shape ({wanted}, k), got {self.features.shape}")
        return shape

    def parameters(self, likelihood: Likelihood) -> int:
        """How many numbers are unknown, apart from β."""
        entries = int(np.prod(self.shape(likelihood)))
        return entries if self.features is None else self.features.shape[-1]

    def check_size(self, likelihood: Likelihood) -> None:
        """Refuse what is too large for dense linear algebra."""
        states, parameters = likelihood.states, self.parameters(likelihood)
        kinds = "with a soft expert, features or rewards on actions"
        checks.at_most(f"the states {kinds}", states, MAX_STATES)
        checks.at_most("the reward's parameters", parameters, MAX_PARAMETERS)
        needed = (
            8
            * states
            * (sum(likelihood.actions) * states + 4 * max(likelihood.actions) * parameters)
        )
        checks.at_most(f"the bytes of the dense transitions {kinds}", needed, checks.MAX_BYTES)

    def chart(
        self, likelihood: Likelihood, bounded: bool
    ) -> tuple[RewardChart | ValueChart, float]:
        """The chart that suits the demonstrations and the prior, and the number of their steps.

        In values a prior's bounds would be curved, and a hard maximum makes the volume jump. The
        latter is the lesser evil only for rewards on actions, which are otherwise on a bent ridge.
        """
        self.check_size(likelihood)
        experts = [Expert(*each, self.soft) for each in likelihood.environments()]
        if len(experts) == 1 and self.features is None and not (bounded or self.plain):
            return ValueChart(experts[0], self.per_action), likelihood.steps
        size = self.parameters(likelihood)
        features = np.eye(size) if self.features is None else self.features
        return RewardChart(experts, features.reshape(likelihood.states, -1, size)), likelihood.steps
