"""The Bayes-optimal agent for discounted Bernoulli bandits."""

from numpy.typing import ArrayLike

from counterplay.agents.bandits.base import BanditAgent
from counterplay.core import checks
from counterplay.core.minimax.bernoulli.gittins import GittinsPolicy, return_to_prior
from counterplay.core.minimax.bernoulli.priors import NEGLIGIBLE, BetaBanditProblem, beta_priors
from counterplay.core.streams import agent_stream


class Gittins(BanditAgent):
    """Pulls the arm with the highest Gittins index, and recommends the highest posterior mean.

    Args:
        prior: What it believes, if not the problem's prior: a pair (a, b), or one an arm.
        tolerance: The most by which an index may be off.
    """

    def __init__(
        self,
        problem: BetaBanditProblem,
        seed: int | None = None,
        *,
        prior: ArrayLike | None = None,
        tolerance: float = NEGLIGIBLE,
    ) -> None:
        prior = beta_priors(problem.prior if prior is None else prior, problem.arms)
        policy = GittinsPolicy.of(prior, problem.discount, tolerance, agent_stream(seed))
        super().__init__(problem, policy)

    def reset(self) -> None:
        """Return to the prior, for newly drawn arms."""
        return_to_prior(self.algorithm.inner)
        self.t = 0

    def checked_reward(self, reward: object) -> float:
        """The reward as a float, if it is a success or a failure."""
        if (value := super().checked_reward(reward)) not in (0, 1):
            raise ValueError(f"reward must be 0 or 1, got {checks.shown(reward)}")
        return value
