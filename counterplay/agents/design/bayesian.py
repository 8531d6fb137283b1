"""Designers who keep a posterior over rewards. They differ only in the environments they choose."""

from typing import cast

import numpy as np
from scipy import sparse

from counterplay.agents.design.base import Designer
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.design.families import ChoiceFamily, ListFamily, MazeFamily
from counterplay.core.design.maximin import maximin_environment
from counterplay.core.design.problems import DesignProblem
from counterplay.core.design.regret import Belief
from counterplay.core.design.walls import maximin_walls
from counterplay.core.irl import Posterior, RewardSampler
from counterplay.core.irl.posterior import MAX_NUMBERS
from counterplay.core.irl.priors import PriorLike
from counterplay.core.irl.sparse_prior import SparsePrior
from counterplay.core.trajectories import Trajectory
from counterplay.core.transitions import Rows

SEARCHES = ("local", "paper")


def _prior(problem: DesignProblem, prior: PriorLike | None) -> PriorLike:
    if prior is None:
        prior = "sparse" if problem.sparse_rewards else problem.reward_range
    if not (isinstance(prior, str) and prior == "sparse"):
        return prior
    low, high = problem.reward_range
    if not low <= 0 <= high:
        raise ValueError(f"prior='sparse' needs a reward_range that holds 0, got {(low, high)}")
    return SparsePrior(low, high)


class FixedEnvironment(Designer):
    """Bayesian IRL on demonstrations in the base environment. The estimate is the posterior mean.

    Args:
        samples, warm_up: The samples kept in each round, and the draws that each chain discards.
        prior: See `core.sample_rewards`. By default it is on the problem's `reward_range`:
            `"sparse"` if the problem has `sparse_rewards`, and else uniform.
        infer_beta: Infer β, under a prior whose mean is the problem's, in place of trusting it.

    Attributes:
        posterior: The latest samples. They are enough for a mean, but seldom count as `mixed`.
    """

    def __init__(
        self,
        problem: DesignProblem,
        seed: int | None = None,
        *,
        samples: int = 256,
        warm_up: int = 8,
        prior: PriorLike | None = None,
        infer_beta: bool = False,
    ) -> None:
        super().__init__(problem, seed)
        self.samples = checks.integer("samples", samples, 1, MAX_NUMBERS // self.family.states)
        self.warm_up = checks.integer("warm_up", warm_up, 0, 10**5)
        inferred = checks.flag("infer_beta", infer_beta)
        self.sampler = RewardSampler(
            problem.discount,
            None if inferred else problem.beta,
            int(self.rng.integers(2**63)),
            prior=_prior(problem, prior),
            beta_mean=problem.beta if inferred else None,
        )
        self.posterior: Posterior | None = None

    def _propose(self) -> Integers:
        return self.family.base()

    def _learn(self, transitions: sparse.csr_array, trajectories: list[Trajectory]) -> None:
        shape = self.family.states, self.family.actions
        self.sampler.add((transitions, sum(shown.counts(*shape) for shown in trajectories)))
        warm_up = self.warm_up * (3 if self.posterior is None else 1)
        self.posterior = self.sampler.sample(self.samples, warm_up)
        self.rewards = self.posterior.rewards.mean(axis=0)


class DomainRandomisation(FixedEnvironment):
    """The same inference in random environments: walls with chance 0.3, or uniform choices."""

    def _propose(self) -> Integers:
        return self.family.sample(self.rng)


class EdBirl(FixedEnvironment):
    """Algorithm 6: ask for a demonstration where the posterior's Bayesian regret is highest.

    Kleine Büning and Dimitrakakis, "Environment Design for Inverse Reinforcement Learning", 2022.

    Args:
        search: `"local"`; or `"paper"`, which is Algorithm 7 alone, or the best random maze.
        evaluations: The mazes scored in a round: see `core.maximin_walls`.
        sweeps, patience: For a family of choices: see `core.maximin_environment`.
        samples, warm_up, prior, infer_beta: See `FixedEnvironment`.

    Attributes:
        bayesian_regret: That of the latest design. At zero nothing is left that it would learn.
        bayesian_regrets: `[n]`, that of each environment in a `ListFamily` when it last chose.
    """

    bayesian_regrets: Floats | None = None

    def __init__(
        self,
        problem: DesignProblem,
        seed: int | None = None,
        *,
        search: str = "local",
        evaluations: int = 1000,
        sweeps: int = 20,
        patience: int | None = 20,
        samples: int = 256,
        warm_up: int = 8,
        prior: PriorLike | None = None,
        infer_beta: bool = False,
    ) -> None:
        super().__init__(
            problem, seed, samples=samples, warm_up=warm_up, prior=prior, infer_beta=infer_beta
        )
        self.local = checks.choice("search", search, SEARCHES) == "local"
        self.evaluations = checks.integer("evaluations", evaluations, 1)
        self.sweeps = checks.integer("sweeps", sweeps, 1)
        self.patience = None if patience is None else checks.integer("patience", patience, 1)
        self.bayesian_regret = np.nan

    def _propose(self) -> Integers:
        family, samples, discount = self.family, self._belief(), self.problem.discount
        if isinstance(family, ListFamily):
            belief = Belief(samples, discount, family.start, family.states)
            models = map(family.transitions, range(family.options))
            self.bayesian_regrets = np.array([belief.regret(Rows.of(each)) for each in models])
            self.bayesian_regret = float(self.bayesian_regrets.max())
            return family.design(self.bayesian_regrets.argmax())
        if isinstance(family, MazeFamily):
            method = "annealing" if self.local else "random"
            found = maximin_walls(
                family, samples, discount, self.rng, evaluations=self.evaluations, method=method
            )
        else:
            found = maximin_environment(
                cast(ChoiceFamily, family),
                samples,
                discount,
                method="local-search" if self.local else "value-iteration",
                sweeps=self.sweeps,
                patience=self.patience,
            )
        self.bayesian_regret = found.bayesian_regret
        return found.choice

    def _belief(self) -> Floats:
        """`[sample, s]`, from the posterior, or before any demonstration from the prior."""
        if self.posterior is not None:
            return self.posterior.rewards
        coordinates = self.rng.standard_normal((self.family.states + 1, self.samples))
        return self.sampler.prior.point(coordinates).rewards.T
