"""The truth of a design among simulators: their rewards, their experts, and the test set."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from counterplay.agents.airl import PPOOptimiser, Workers
from counterplay.agents.airl.interfaces import Reward, read_reward
from counterplay.agents.airl.rollouts import (
    Chooser,
    likeliest_actions,
    random_actions,
    roll_out,
    simulators,
)
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.design.simulators import Shown, SimulatorFamily
from counterplay.core.policies import Model, PolicyLike, is_model
from counterplay.envs.design.variants import Factory, legal
from counterplay.markets.design.experts import Experts

DIRECTIONS = dict.fromkeys(["test_return", "scaled_return"], "higher")

Round: TypeAlias = tuple[np.ndarray, list[Shown]]  # a design, and the demonstrations in it


class Trial(NamedTuple):
    """A test environment, in which all policies meet the same starts.

    Attributes:
        optimiser: Has `train(environment, reward, discount, seed)`.
        length, episodes: Those of the rollouts.
    """

    environment: Factory
    optimiser: Any
    discount: float
    length: int
    episodes: int
    seed: int

    def mean_return(self, policy: PolicyLike | None) -> float:
        """That of a policy's likeliest actions, or else of random ones."""
        with simulators(self.environment, self.episodes) as envs:
            choose: Chooser = random_actions(envs[0].action_space, self.seed)
            if policy is not None:
                choose = likeliest_actions(policy, self.episodes)
            seeds = range(self.seed, self.seed + self.episodes)
            space = envs[0].action_space
            played = roll_out(
                envs,
                lambda seen: legal(choose(seen), space, "a policy's actions", len(seen)),
                self.length,
                seeds,
            )
            return float(played.rewards.sum(axis=0).mean())

    def return_on(self, reward: Reward) -> float:
        """The true return of a policy that is trained from nothing on this reward."""
        quietly = {"progress": False} if type(self.optimiser) is PPOOptimiser else {}
        policy = self.optimiser.train(self.environment, reward, self.discount, self.seed, **quietly)
        return self.mean_return(policy)


class SimulatorTask:
    """One instance.

    Attributes:
        environment: From a design to the function that builds it, with its rewards.
    """

    def __init__(
        self,
        family: SimulatorFamily,
        environment: Callable[[np.ndarray], Factory],
        tests: Sequence[Trial],
        experts: Experts,
        workers: Workers,
    ) -> None:
        self.family, self.environment, self.tests = family, environment, tests
        self.experts, self.workers = experts, workers

    def expert(self, design: np.ndarray) -> PolicyLike:
        """The expert's policy in a design."""
        return self.experts.policy(self.environment(design))

    @cached_property
    def expert_returns(self) -> Floats:
        """`[test]`, the mean return of each test environment's own expert."""
        environments = [test.environment for test in self.tests]
        self.experts.prepare(environments, self.workers)
        policies = map(self.experts.policy, environments)
        return np.array([*map(Trial.mean_return, self.tests, policies)])

    @cached_property
    def random_returns(self) -> Floats:
        """`[test]`, that of random actions."""
        return np.array([test.mean_return(None) for test in self.tests])

    def returns(self, estimate: Reward | Model) -> Floats:
        """`[test]`, that of a model, or of a policy trained in each on a reward."""
        if is_model(estimate):
            return np.array([test.mean_return(estimate) for test in self.tests])
        if not callable(estimate):
            raise ValueError(
                "a recommendation must be a reward, a function of a batch of observations, or a "
                f"policy with predict(), got {checks.shown(estimate)}"
            )
        reward = read_reward("the recommended reward", estimate)
        calls = [partial(test.return_on, reward) for test in self.tests]
        files = [
            self.workers.file("return", test.environment, test, rewards=[estimate])
            for test in self.tests
        ]
        return np.array(self.workers.run_or_load("Testing", calls, files))

    def test_loss(self, estimate: Reward | Model) -> float:
        """The experts' mean return less the estimate's. It can be negative."""
        return float((self.expert_returns - self.returns(estimate)).mean())

    def figures(self, loss: float) -> dict[str, float]:
        """A test loss as returns. Scaled, random actions have 0 and the experts 1."""
        expert, chance = float(self.expert_returns.mean()), float(self.random_returns.mean())
        return {
            "test_loss": loss,
            "test_return": expert - loss,
            "scaled_return": 1 - loss / (abs(expert - chance) or 1),
            "expert_return": expert,
            "random_return": chance,
        }
