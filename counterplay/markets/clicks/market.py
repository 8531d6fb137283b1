"""The click market: a committed mechanism in the platform's seat."""

import math
import time
from typing import Any, NamedTuple, Protocol

from numpy.typing import ArrayLike

from counterplay.agents.base import Agent
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.envs.clicks.platform import ClickBanditEnv
from counterplay.envs.clicks.slates import ClickSlateEnv
from counterplay.play.loops import Loop, open_loop
from counterplay.play.names import AgentLike
from counterplay.play.naming import AgentSpec
from counterplay.play.trained import TrainedAgent

_BRIEF = 0.02  # seconds


class Epoch(NamedTuple):
    """A stretch of rounds: each arm's rate, pulls and clicks, and the platform's regret."""

    rates: Floats
    pulls: Floats
    clicks: Floats
    regret: float


class OutOfTimeError(Exception):
    """A deadline has passed."""


class Epochs(Protocol):
    """Where vendors try out rates: a `Market`, or what stands in for one."""

    def profile(self, rates: ArrayLike) -> Floats:
        """A rate for each vendor."""

    def epoch(self, rates: ArrayLike, seed: int) -> Epoch:
        """A whole run of the mechanism."""

    def own_clicks(self, rates: ArrayLike, seed: int, vendor: int) -> float:
        """One vendor's clicks in it."""


class MechanismRun:
    """A mechanism at work on a click-bandit, which is played some rounds at a time."""

    def __init__(self, env: ClickBanditEnv, agent: Agent, observation: Floats, compiled: bool):
        self.env, self.agent, self.observation, self.compiled = env, agent, observation, compiled
        self._loop: Loop | None = None
        self._reach = 4  # the rounds between two looks at the clock

    def play(self, rounds: int, deadline: float = math.inf) -> Epoch:
        """Play on, or raise `OutOfTimeError` once `time.time()` passes the deadline."""
        if self._loop is None:
            env = self.env
            self._loop = open_loop(env, self.agent, env.problem, self.observation, self.compiled)
        loop = self._loop
        before, loop.regret, stop = self.env.world.tallies[:2].copy(), 0.0, loop.t + rounds
        while loop.t < stop and not loop.ended:
            if (began := time.time()) > deadline:
                raise OutOfTimeError
            loop.run_until(min(loop.t + self._reach, stop))
            if self._reach < rounds and time.time() - began < _BRIEF:
                self._reach *= 4
        self.observation = getattr(loop, "observation", self.observation)
        pulls, clicks = self.env.world.tallies[:2] - before
        return Epoch(self.env.instance.click_rates, pulls, clicks, float(loop.regret))

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_loop": None}


class Market:
    """A mechanism that starts afresh in each epoch, on the compiled loop if it has one.

    Args:
        mechanism: Any agent for `ClickBandit-v0`, named as for `make_agent`. One that needs
            training is trained once.
        compiled: False forces the stepped loop, which gives the same epochs.
        arguments: Those of `ClickBandit-v0` or, with `slots` or `clicks`, of `ClickSlate-v0`. Drawn
            arms are those of `instance_seed`, or of 0. They are not shuffled unless that is asked.

    Attributes:
        catalogue: The arms.
        horizon: T, the number of rounds in an epoch.
        slots, clicks: None where the platform shows one arm.
    """

    slots: int | None = None
    clicks: str | None = None

    def __init__(
        self, mechanism: AgentLike = "ucb-s", compiled: bool = True, **arguments: Any
    ) -> None:
        self.spec, self.compiled = AgentSpec.of(mechanism), checks.flag("compiled", compiled)
        arguments = {"instance_seed": 0, "shuffle": False} | arguments
        if arguments["instance_seed"] is not None:  # a market has one catalogue, and no levels
            checks.integer("instance_seed", arguments["instance_seed"])
        given = {name: arguments.pop(name, None) for name in ("slots", "clicks")}
        if slate := {name: value for name, value in given.items() if value is not None}:
            self._env: ClickBanditEnv = (env := ClickSlateEnv(**slate, **arguments))
            self.slots, self.clicks = env.slots, env.clicks
        else:
            self._env = ClickBanditEnv(**arguments)
        self._env.reset(seed=0)
        self.catalogue, self.horizon = self._env.instance, self._env.horizon
        agent = self.spec.build(self._env, 0)
        self._trained = agent if isinstance(agent, TrainedAgent) else None

    @property
    def mechanism(self) -> AgentLike:
        """What gives another market this mechanism, with no second training."""
        return self.spec.given(self._trained.model if self._trained else None)

    @property
    def terms(self) -> dict[str, Any]:
        """The arguments that give another market these arms, this horizon and these slots."""
        arms = {"catalogue": self.catalogue, "utility": self.catalogue.utility}
        return arms | {"horizon": self.horizon, "slots": self.slots, "clicks": self.clicks}

    def profile(self, rates: ArrayLike) -> Floats:
        """Fresh rates, from one for all vendors, one for each, `"desired"` or `"present"`."""
        means = self.catalogue.means
        if isinstance(rates, str):
            if checks.choice("rates", rates, ["desired", "present"]) == "present":
                return self.catalogue.click_rates.copy()
            return self.catalogue.utility.desired_rate(means)
        rates = checks.array("rates", rates, low=0, high=1)
        return self.catalogue.with_rates(
            rates if rates.ndim else rates + 0 * means
        ).click_rates.copy()

    def open(self, rates: ArrayLike, seed: int) -> MechanismRun:
        """Start the mechanism afresh. One seed gives each arm the same chance events."""
        observation = self._env.restart(self.catalogue.with_rates(rates), seed)
        if self._trained:
            self._trained.reset()
        agent = self._trained or self.spec.build(self._env, seed)
        return MechanismRun(self._env, agent, observation, self.compiled)

    def epoch(self, rates: ArrayLike, seed: int) -> Epoch:
        """Run T rounds at the given click rates."""
        return self.open(rates, seed).play(self.horizon)

    def own_clicks(self, rates: ArrayLike, seed: int, vendor: int) -> float:
        """One vendor's clicks in an epoch."""
        return float(self.epoch(rates, seed).clicks[vendor])
