"""Samples from the posterior over rewards: at once, or as demonstrations arrive."""

import functools
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import ThreadpoolController

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.irl import diagnostics
from counterplay.core.irl.demonstrations import Demonstration
from counterplay.core.irl.hamiltonian import Hamiltonian
from counterplay.core.irl.likelihood import Likelihood
from counterplay.core.irl.priors import Prior, PriorLike
from counterplay.core.irl.simplex_walk import SimplexWalk, TunedSimplexWalk
from counterplay.core.streams import Purpose, stream
from counterplay.kernels.lanes import WIDTH

METHODS: dict[str, type[Hamiltonian | SimplexWalk]] = {
    "hamiltonian": Hamiltonian,
    "simplex-walk": SimplexWalk,
    "tuned-simplex-walk": TunedSimplexWalk,
}
MAX_NUMBERS = 50_000_000  # samples × states
MAX_WARM_UP = 10**6

_thread_pools = functools.cache(ThreadpoolController)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Samples from eight chains, which take turns: sample n is from chain n mod 8.

    Attributes:
        rewards: `[sample, s]`.
        beta: `[sample]`, constant where β was given.
        effective_sample_sizes, r_hats: One for each state, and then one for β if it was inferred.
    """

    rewards: Floats
    beta: Floats
    effective_sample_sizes: Floats
    r_hats: Floats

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
        method: str = "hamiltonian",
        prior: PriorLike = "simplex",
        beta_mean: float | None = None,
    ) -> None:
        self.likelihood, self.prior = Likelihood([], discount), Prior(prior, beta, beta_mean)
        self.method = checks.choice("method", method, METHODS)
        if method != "hamiltonian" and not self.prior.on_simplex:
            raise ValueError(f"Simplex Walk needs prior='simplex', got {checks.shown(prior)}")
        self._rng = stream(seed, Purpose.AGENT)
        self._chains: Hamiltonian | SimplexWalk | None = None

    def add(self, demonstration: Demonstration) -> None:
        """Take in one more demonstration."""
        self.likelihood.add(demonstration)

    def sample(self, samples: int, warm_up: int) -> Posterior:
        """Tune for `warm_up` draws a chain, and then draw `samples` in all."""
        if not self.likelihood.states:
            raise ValueError("demonstrations must hold at least one demonstration, got none")
        samples = checks.integer("samples", samples, 1, MAX_NUMBERS // self.likelihood.states)
        warm_up = checks.integer("warm_up", warm_up, 0, MAX_WARM_UP)
        if self._chains is None:
            self._chains = METHODS[self.method](self.likelihood, self.prior, self._rng)
        with _thread_pools().limit(limits=1):  # so that a seed means the same on any core count
            self._chains.warm_up(warm_up)
            count = max(math.ceil(samples / WIDTH), 4)
            draws = np.array([np.vstack(self._chains.draw()).T for _ in range(count)])
        flat = draws.reshape(count * WIDTH, -1)[:samples]
        free = draws if self.prior.beta is None else draws[..., :-1]
        return Posterior(flat[:, :-1].copy(), flat[:, -1].copy(), *diagnostics.mixing(free))


def sample_rewards(
    demonstrations: Iterable[Demonstration],
    discount: float,
    beta: float | None = None,
    samples: int = 2000,
    seed: int | None = None,
    method: str = "hamiltonian",
    *,
    prior: PriorLike = "simplex",
    beta_mean: float | None = None,
    warm_up: int | None = None,
) -> Posterior:
    """Sample P(R, β | demonstrations) for an expert with π(a | s) ∝ exp(β Q*(s, a)).

    Args:
        demonstrations: Each is `(transitions, states, actions)`, or `(transitions, weights[s, a])`
            for counts or a whole policy. Transitions are dense `[s, a, s']` or sparse `(S·A, S)`,
            and may differ from one demonstration to the next. The states are the same in all.
        discount: γ.
        beta: β, on the scale of the prior's rewards. None infers it.
        samples: How many to return.
        method: `"hamiltonian"`; `"simplex-walk"`, the sampler of Algorithm 4 with its authors'
            step; or `"tuned-simplex-walk"`.
        prior: `"simplex"`, uniform on it; a range `(low, high)`, uniform in each state; or a
            frozen continuous SciPy distribution, with parameters for all states or for each.
        beta_mean: The mean of the exponential prior on β: 500 on the simplex, and else 10.
        warm_up: The draws that each chain discards: by default half as many as it keeps, or 100.

    Warns:
        MixingWarning: Unless the result has `mixed`.
    """
    sampler = RewardSampler(discount, beta, seed, method, prior, beta_mean)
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
