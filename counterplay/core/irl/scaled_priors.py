"""A prior on the reward and on β, rewritten as one on θ = βR and a scale λ.

The scale is β, except on the simplex. There R is a set of exponential draws over their sum, and λ
is β over that sum, so that given λ the entries of θ are all but independent. Tables are
`[chain, k]`, and the scale is `[chain]`.
"""

import numpy as np
from scipy.special import ndtr

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.irl.priors import Prior

MIN_BETA = 1e-6


class ScaledPrior:
    """The density of θ and log λ, for `size` parameters.

    Attributes:
        low, high: `[k]`, the bounds of θ / λ, which may be infinite.
        spread: `[k]`, about its standard deviation.
        free: `[k, k or k − 1]`, a basis of the directions in which θ can move.
    """

    def __init__(self, prior: Prior, size: int) -> None:
        self.prior, self.size, self.free = prior, size, np.eye(size)
        if prior.beta is not None:
            checks.number("beta", prior.beta, MIN_BETA)
        ranks = np.array([0, ndtr(-1), ndtr(1), 1])[:, None]
        if prior.on_simplex:
            checks.integer("the number of parameters on a simplex", size, 2)
            marks = np.array([[0], [0], [2], [np.inf]])
            if prior.beta is not None:
                self.free = np.linalg.svd(np.ones((1, size)))[2][1:].T
        elif prior.distribution is None:
            marks = prior.low + (prior.high - prior.low) * ranks
        else:
            marks = prior.distribution.ppf(ranks)
        if marks.shape[1] not in (1, size) or np.isnan(marks).any():
            raise ValueError(
                f"prior must have valid parameters for all {size} unknowns or for each, "
                f"got the quantiles {checks.shown(marks[1])}"
            )
        self.low, lower, upper, self.high = marks * np.ones(size)
        self.spread = (upper - lower) / 2
        self.bounded = bool(np.isfinite([self.low, self.high]).any())

    def start(self, rng: np.random.Generator, chains: int) -> tuple[Floats, Floats]:
        """θ and λ of draws from the prior, with a low β if that is inferred."""
        coordinates = rng.standard_normal((self.size + 1, chains))
        coordinates[-1] = coordinates[-1] / 2 - 1.5
        point = self.prior.point(coordinates)
        return (point.beta * point.rewards).T, point.beta / (
            self.size if self.prior.on_simplex else 1
        )

    def beta(self, scaled: Floats, scale: Floats) -> Floats:
        """β `[chain]`."""
        if self.prior.beta is not None:
            return np.full(len(scale), self.prior.beta)
        return scaled.sum(axis=1) if self.prior.on_simplex else scale

    def log_density(self, scaled: Floats, scale: Floats) -> Floats:
        """`[chain]`, up to a constant."""
        own, beta = scaled / scale[:, None], self.beta(scaled, scale)
        total = np.log(beta) - beta / self.prior.beta_mean - self.size * np.log(scale)
        if self.prior.on_simplex:
            total -= own.sum(axis=1)
        elif self.prior.distribution is not None:
            total += self._log_pdf(own).sum(axis=1)
        return np.where(((own >= self.low) & (own <= self.high)).all(axis=1), total, -np.inf)

    def slopes(self, scaled: Floats, scale: Floats) -> Floats:
        """Its derivative by θ. A rough one costs no accuracy, since it only steers proposals."""
        if self.prior.on_simplex:
            slope = 1 / scaled.sum(axis=1) - 1 / self.prior.beta_mean - 1 / scale
            return slope[:, None] + 0 * scaled
        if self.prior.distribution is None:
            return 0 * scaled
        own, step = scaled / scale[:, None], 1e-5 * self.spread
        up, down = self._log_pdf(np.array([own + step, own - step]))
        return (up - down) / (2 * step * scale[:, None])

    def _log_pdf(self, values: Floats) -> Floats:
        assert self.prior.distribution is not None
        return np.log(self.prior.distribution.pdf(values).clip(1e-300, 1e300))
