"""The click market: a committed mechanism in the platform's seat."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.envs.clicks.platform import ClickBanditEnv
from counterplay.play import play
from counterplay.play.naming import AgentLike, AgentSpec
from counterplay.play.trained import TrainedAgent


class Epoch(NamedTuple):
    """One run of the mechanism: each arm's rate, pulls and clicks, and the platform's regret."""

    rates: Floats
    pulls: Floats
    clicks: Floats
    regret: float


class Market:
    """A mechanism that starts afresh in each epoch, on the compiled loop if it has one.

    Args:
        mechanism: Any agent for `ClickBandit-v0`, named as for `make_agent`. One that needs
            training is trained once.
        compiled: False forces the stepped loop, which gives the same epochs.
        arguments: Those of `ClickBandit-v0`. Drawn arms are those of `instance_seed`, or of 0.

    Attributes:
        catalogue: The arms.
        horizon: T, the number of rounds in an epoch.
    """

    def __init__(
        self, mechanism: AgentLike = "ucb-s", compiled: bool = True, **arguments: Any
    ) -> None:
        self.spec, self.compiled = AgentSpec.of(mechanism), checks.flag("compiled", compiled)
        arguments.setdefault("instance_seed", 0)
        self._env = ClickBanditEnv(**arguments)
        self._env.reset(seed=0)
        self.catalogue, self.horizon = self._env.instance, self._env.horizon
        agent = self.spec.build(self._env, 0)
        self._trained = agent if isinstance(agent, TrainedAgent) else None

    @property
    def mechanism(self) -> AgentLike:
        """What gives another market this mechanism, with no second training."""
        return self._trained.model if self._trained else self.spec.text or self.spec.target

    def profile(self, rates: ArrayLike) -> Floats:
        """A fresh rate for each vendor, from one for all, one for each, or `"desired"`."""
        means = self.catalogue.means
        if isinstance(rates, str):
            checks.choice("rates", rates, ["desired"])
            return self.catalogue.utility.desired_rate(means)
        rates = checks.array("rates", rates, low=0, high=1)
        return self.catalogue.with_rates(
            rates if rates.ndim else rates + 0 * means
        ).click_rates.copy()

    def epoch(self, rates: ArrayLike, seed: int) -> Epoch:
        """Run T rounds at the given click rates. One seed gives each arm the same chance events."""
        env, catalogue = self._env, self.catalogue.with_rates(rates)
        observation = env.restart(catalogue, seed)
        if self._trained:
            self._trained.reset()
        agent = self._trained or self.spec.build(env, seed)
        record = play(
            env, agent, observation, compiled=self.compiled, steps=np.array([env.horizon])
        )
        pulls, clicks, _ = env.world.tallies
        return Epoch(catalogue.click_rates, pulls, clicks, float(record.regret[-1]))
