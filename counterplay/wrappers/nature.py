"""Nature's half of Algorithm 12 as a wrapper, so that any library can train the other half."""

from typing import Any, SupportsFloat, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.minimax.dirichlet.ascent import Nature
from counterplay.core.minimax.dirichlet.priors import DirichletPrior
from counterplay.envs.minimax.dirichlet import DirichletSource


class AscendingNature(gymnasium.Wrapper, RecordConstructorArgs):
    """Moves the prior of `DirichletMDP-v0` towards the MDPs in which the agent has most regret.

    The prior takes a step whenever `mdps` more episodes have ended, and resets draw from the new
    one. An episode that is reset before its end does not count. Resets, with or without a seed,
    keep what nature has learned. Each copy in a vector environment has a nature of its own.

    Args:
        mdps: M, the episodes behind one step.
        prior_rate: η_β, the rate of Adam on the logarithms of the prior's parameters.
        floor, ceiling: The range of those parameters.

    Attributes:
        curve: The mean regret of the episodes behind each step.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        mdps: int = 18,
        prior_rate: float = 0.05,
        floor: float = 0.01,
        ceiling: float = 100.0,
    ) -> None:
        RecordConstructorArgs.__init__(
            self, mdps=mdps, prior_rate=prior_rate, floor=floor, ceiling=ceiling
        )
        gymnasium.Wrapper.__init__(self, env)
        source = getattr(env.unwrapped, "source", None)
        if not isinstance(source, DirichletSource) or source.fixed is not None or source.level_set:
            raise ValueError(f"env must be a DirichletMDP-v0 without instance_seed, got {env}")
        self._source, self._mdps = source, checks.integer("mdps", mdps, 2)
        self._nature = Nature(source.prior, prior_rate, floor, ceiling)
        self._ended: list[tuple[Floats, float]] = []
        self._regret = 0.0
        self.curve: list[float] = []

    @property
    def prior(self) -> DirichletPrior:
        """The present prior."""
        return self._nature.prior

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Start an episode in a draw from the present prior."""
        self._regret = 0.0
        return self.env.reset(seed=seed, options=options)

    def step(self, action: SupportsIndex) -> tuple[int, SupportsFloat, bool, bool, dict[str, Any]]:
        """Take an action. After the last of a batch, nature moves."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        # In an evaluation, wrappers are not shown the regret.
        true_info = info if "regret" in info else self.get_wrapper_attr("true_info")(None)
        self._regret += true_info["regret"]
        if terminated or truncated:
            self._ended.append((self._source.latest.scores[0], self._regret))
            if len(self._ended) == self._mdps:
                scores, regrets = map(np.array, zip(*self._ended, strict=True))
                self._nature.ascend(scores, regrets)
                self._source.prior, self._ended = self.prior, []
                self.curve.append(float(regrets.mean()))
        return observation, reward, terminated, truncated, info
