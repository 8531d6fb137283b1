"""Samples from the posterior over rewards: at once, or as demonstrations arrive."""

import functools
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.irl import diagnostics
from counterplay.core.irl.demonstrations import Demonstration
from counterplay.core.irl.experts import MAX_STATES, Expert, softened
from counterplay.core.irl.hamiltonian import Hamiltonian
from counterplay.core.irl.likelihood import Likelihood
from counterplay.core.irl.mazes import are_mazes
from counterplay.core.irl.metropolis import Metropolis
from counterplay.core.irl.preconditioned import Preconditioned
from counterplay.core.irl.priors import Prior, PriorLike, StandardNormal
from counterplay.core.irl.reward_models import RewardModel
from counterplay.core.irl.scaled_priors import MIN_BETA, ScaledPrior
from counterplay.core.irl.simplex_walk import SimplexWalk, TunedSimplexWalk
from counterplay.core.mdp import solve_mdp
from counterplay.core.streams import Purpose, stream
from counterplay.core.transitions import TransitionsLike, dense, transition_matrix
from counterplay.kernels.lanes import WIDTH

# These suit any environment, which `Metropolis` does not.
METHODS: dict[str, type[Hamiltonian | SimplexWalk]] = {
    "hamiltonian": Hamiltonian,
    "simplex-walk": SimplexWalk,
    "tuned-simplex-walk": TunedSimplexWalk,
}
Chains: TypeAlias = Hamiltonian | Metropolis | Preconditioned | SimplexWalk
MAX_NUMBERS = 50_000_000  # samples × states
MAX_WARM_UP = 10**6
MANY_STEPS = 10  # a state: from here on the data shape the posterior more than the prior does

_thread_pools = functools.cache(ThreadpoolController)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Samples from eight chains, which take turns: sample n is from chain n mod 8.

    Attributes:
        rewards: `[sample, s]`, or `[sample, s, a]` for rewards on state and action.
        beta: `[sample]`, constant where β was given.
        effective_sample_sizes, r_hats: One for each weight, or else for each entry of a reward,
            and then one for β if it was inferred.
        weights: `[sample, k]`, those of the features, if there were any.
        discount, expert: As they were given.
    """

    rewards: Floats
    beta: Floats
    effective_sample_sizes: Floats
    r_hats: Floats
    weights: Floats | None
    discount: float
    expert: str

    @property
    def effective_sample_size(self) -> float:
        """That of the parameter with the fewest."""
        return float(self.effective_sample_sizes.min())

    @property
    def r_hat(self) -> float:
        """That of the parameter on which the chains agree least."""
        return float(self.r_hats.max())

    @property
    def mixed(self) -> bool:
        """Whether every parameter has 100 effective samples and an R-hat of 1.1 at most."""
        enough = self.effective_sample_size >= diagnostics.MIN_EFFECTIVE_SAMPLES
        return enough and self.r_hat <= diagnostics.MAX_R_HAT

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The ends of the central credible interval of each entry of the reward."""
        tail = (1 - checks.number("level", level, 0, 1)) / 2
        low, high = np.quantile(self.rewards, [tail, 1 - tail], axis=0)
        return low, high

    def policy(self, transitions: TransitionsLike, samples: int = 200) -> Floats:
        """`[s, a]`, the chance that the expert takes each action, in any environment.

        It is the mean of the expert's policy over the last `samples` samples.
        """
        discount, (matrix, shape) = checks.discount(self.discount), transition_matrix(transitions)
        if shape[: self.rewards.ndim - 1] != self.rewards.shape[1:]:
            raise ValueError(
                f"transitions must suit rewards of shape {self.rewards.shape[1:]}, "
                f"got {shape[0]} states and {shape[1]} actions"
            )
        last = slice(-checks.integer("samples", samples, 1), None)
        scaled = (self.rewards[last].T * self.beta[last]).T
        if self.expert == "soft":
            expert = Expert(discount * dense(matrix, shape), np.zeros(shape), soft=True)
            qs = (expert.solve(each.reshape(1, shape[0], -1))[0][0] for each in scaled)
        else:
            qs = (solve_mdp(matrix, each, discount).q for each in scaled)
        return sum((softened(q)[1] for q in qs), np.zeros(shape)) / len(scaled)

    def __repr__(self) -> str:
        return (
            f"Posterior(samples={len(self.beta)}, states={self.rewards.shape[1]}, "
            f"effective_sample_size={self.effective_sample_size:.0f}, r_hat={self.r_hat:.3f})"
        )


class RewardSampler:
    """Chains that go on from where they stood when a demonstration arrives, as in Algorithm 4.

    Arguments as for `sample_rewards`. It never warns: ask each `Posterior` whether it has mixed.
    """

    def __init__(
        self,
        discount: float,
        beta: float | None = None,
        seed: int | None = None,
        method: str = "auto",
        prior: PriorLike | None = None,
        beta_mean: float | None = None,
        *,
        expert: str = "boltzmann",
        features: ArrayLike | None = None,
        reward_on: str | None = None,
    ) -> None:
        self.model = RewardModel.of(expert, features, reward_on)
        if prior is None:
            prior = "simplex" if self.model.plain else StandardNormal()
        self.likelihood, self.prior = Likelihood([], discount), Prior(prior, beta, beta_mean)
        self.method = checks.choice("method", method, ["auto", "metropolis", *METHODS])
        if not self.model.plain and (method not in ("auto", "hamiltonian") or self.prior.sparse):
            raise ValueError(
                "a soft expert, features and rewards on actions need method='hamiltonian' and a "
                f"continuous prior, got method={method!r} and prior={checks.shown(prior)}"
            )
        if method.endswith("simplex-walk") and not self.prior.on_simplex:
            raise ValueError(f"Simplex Walk needs prior='simplex', got {checks.shown(prior)}")
        self._rng = stream(seed, Purpose.AGENT)
        self._chains: Chains | None = None

    def add(self, demonstration: Demonstration) -> None:
        """Take in one more demonstration."""
        self.likelihood.add(demonstration)

    def sample(self, samples: int, warm_up: int) -> Posterior:
        """Tune for `warm_up` draws a chain, and then draw `samples` in all."""
        if not self.likelihood.states:
            raise ValueError("demonstrations must hold at least one demonstration, got none")
        shape = self.model.shape(self.likelihood)
        width = max(math.prod(shape), self.model.parameters(self.likelihood))
        samples = checks.integer("samples", samples, 1, MAX_NUMBERS // width)
        warm_up = checks.integer("warm_up", warm_up, 0, MAX_WARM_UP)
        has_left_mazes = isinstance(self._chains, Metropolis) and not are_mazes(self.likelihood)
        if self._chains is None or (has_left_mazes and self.method == "auto"):
            self._chains = self._new_chains()
        with _thread_pools().limit(limits=1):  # so that a seed means the same on any core count
            self._chains.warm_up(warm_up)
            count = max(math.ceil(samples / WIDTH), 4)
            draws = np.array([np.vstack(self._chains.draw()).T for _ in range(count)])
        flat = draws.reshape(count * WIDTH, -1)[:samples]
        free = draws if self.prior.beta is None else draws[..., :-1]
        found, features = flat[:, :-1].copy(), self.model.features
        rewards = found if features is None else np.inner(found, features)
        return Posterior(
            rewards.reshape(samples, *shape),
            flat[:, -1].copy(),
            *diagnostics.mixing(free),
            weights=None if features is None else found,
            discount=self.likelihood.discount,
            expert="soft" if self.model.soft else "boltzmann",
        )

    def _new_chains(self) -> Chains:
        likelihood, beta, method = self.likelihood, self.prior.beta, self.method
        in_mazes = (
            method == "auto" and self.model.plain and Metropolis.suits(likelihood, self.prior)
        )
        if in_mazes or method == "metropolis":
            return Metropolis(likelihood, self.prior, self._rng)
        method = "hamiltonian" if method == "auto" else method
        narrow = (
            method == "hamiltonian"
            and not self.prior.sparse
            and likelihood.steps >= MANY_STEPS * likelihood.states
            and 1 < likelihood.states <= MAX_STATES
            and (beta is None or beta >= MIN_BETA)
        )
        if self.model.plain and not narrow:
            return METHODS[method](likelihood, self.prior, self._rng)
        self.model.check_size(likelihood)
        prior = ScaledPrior(self.prior, self.model.parameters(likelihood))
        chart = functools.partial(self.model.chart, likelihood, prior.bounded)
        return Preconditioned(chart, prior, self._rng)


def sample_rewards(
    demonstrations: Iterable[Demonstration],
    discount: float,
    beta: float | None = None,
    samples: int = 2000,
    seed: int | None = None,
    method: str = "auto",
    *,
    prior: PriorLike | None = None,
    beta_mean: float | None = None,
    warm_up: int | None = None,
    expert: str = "boltzmann",
    features: ArrayLike | None = None,
    reward_on: str | None = None,
) -> Posterior:
    """Sample P(R, β | demonstrations) for an expert with π(a | s) ∝ exp(β Q(s, a)).

    Args:
        demonstrations: Each is `(transitions, states, actions)`, or `(transitions, weights[s, a])`
            for counts or a whole policy. Transitions are dense `[s, a, s']` or sparse `(S·A, S)`,
            and may differ from one demonstration to the next. The states are the same in all.
        discount: γ.
        beta: β, on the scale of the prior's rewards. None infers it.
        samples: How many to return.
        method: `"hamiltonian"`; `"metropolis"`, for a few paths through mazes; `"auto"`, whichever
            of those suits; `"simplex-walk"`, the sampler of Algorithm 4 with its authors' step; or
            `"tuned-simplex-walk"`.
        prior: `"simplex"`, uniform on it; a range `(low, high)`, uniform in each state; `"sparse"`
            or another `SparsePrior`; or a frozen continuous SciPy distribution, with parameters
            for all states or for each.
            It is on the weights if there are features. The default is the simplex for a Boltzmann
            expert with a free reward in each state, and else the standard normal.
        beta_mean: The mean of the exponential prior on β: 500 on the simplex, and else 10.
        warm_up: The draws that each chain discards: by default half as many as it keeps, or 100.
        expert: `"boltzmann"`, whose Q is the optimal Q*, or `"soft"`, the expert of maximum causal
            entropy, whose V is log Σ exp(βQ) / β: it plans for its own noise.
        features: `[s, k]` or `[s, a, k]`, for a reward that is `features @ weights`.
        reward_on: `"state"` or `"state-action"`. By default as the features are, or on states.

    Warns:
        MixingWarning: Unless the result has `mixed`.
    """
    sampler = RewardSampler(
        discount,
        beta,
        seed,
        method,
        prior,
        beta_mean,
        expert=expert,
        features=features,
        reward_on=reward_on,
    )
    sampler.likelihood = Likelihood(demonstrations, discount)
    if warm_up is None:
        warm_up = max(checks.integer("samples", samples, 1) // (2 * WIDTH), 100)
    posterior = sampler.sample(samples, warm_up)
    if not posterior.mixed:
        warnings.warn(
            f"the chains have not mixed (effective sample size "
            f"{posterior.effective_sample_size:.0f}, R-hat {posterior.r_hat:.2f}): "
            f"ask for more than samples={samples}",
            diagnostics.MixingWarning,
            stacklevel=2,
        )
    return posterior
