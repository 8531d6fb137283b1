"""Leaders who take the follower to be Boltzmann-rational, and keep a posterior over rewards."""

from numpy.typing import ArrayLike

from counterplay.agents.cooperative.base import Leader
from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.cooperative.commitments import approximate_value_iteration
from counterplay.core.cooperative.followers import Follower
from counterplay.core.cooperative.problems import CommitmentProblem
from counterplay.core.irl import Posterior, RewardSampler
from counterplay.core.irl.posterior import MAX_NUMBERS, MAX_WARM_UP
from counterplay.core.irl.priors import PriorLike

_FIRST_WARM_UP = 5  # times as long as the later ones


class InteractiveBirl(Leader):
    """Algorithm 4: commit as if the posterior means of the reward and of β were the truth.

    Kleine Büning, George and Dimitrakakis, "Interactive Inverse Reinforcement Learning for
    Cooperative Games", 2022. The chains go on from one episode to the next.

    Args:
        samples, warm_up: The samples kept in each episode, and the draws that each chain discards.
        beta, method, prior, beta_mean: See `core.sample_rewards`.

    Attributes:
        posterior: The latest samples. They are enough for a mean, but seldom count as `mixed`.
    """

    def __init__(
        self,
        problem: CommitmentProblem,
        seed: int | None = None,
        *,
        samples: int = 128,
        warm_up: int = 6,
        beta: float | None = None,
        method: str = "hamiltonian",
        prior: PriorLike = "simplex",
        beta_mean: float | None = None,
    ) -> None:
        super().__init__(problem, seed)
        self.samples = checks.integer("samples", samples, 1, MAX_NUMBERS // self.dynamics.shape[0])
        self.warm_up = checks.integer("warm_up", warm_up, 0, MAX_WARM_UP // _FIRST_WARM_UP)
        own_seed = int(self.rng.integers(2**63))
        self.sampler = RewardSampler(
            self.dynamics.discount, beta, own_seed, method, prior, beta_mean
        )
        self.posterior: Posterior | None = None

    def observe(self, action: ArrayLike, reward: float | None, observation: ArrayLike) -> None:
        """Add the response to the evidence, sample, and plan by Algorithm 2."""
        self.sampler.add((self.dynamics.marginalise(action), self._table(observation)))
        warm_up = self.warm_up * (_FIRST_WARM_UP if self.posterior is None else 1)
        self.posterior = self.sampler.sample(self.samples, warm_up)
        self.rewards = self.posterior.rewards.mean(axis=0)
        follower = Follower("boltzmann", self.posterior.beta.mean())
        game = self.dynamics.with_rewards(self.rewards)
        self.commitment = approximate_value_iteration(game, follower).commitment


class FixedBirl(InteractiveBirl):
    """The baseline of Figure I.4: it repeats its first commitment. Score its `recommend()`."""

    _first: Integers | None = None

    def act(self, observation: object = None) -> Integers:
        """The first commitment."""
        if self._first is None:
            self._first = self.commitment
        return self._first.copy()
