"""Nature's half of Algorithm 12: moving a Dirichlet prior up the gradient of the regret."""

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.minimax.dirichlet.priors import (
    MAX_CONCENTRATION,
    MIN_CONCENTRATION,
    DirichletPrior,
)


class Adam:
    """The step sizes of Kingma and Ba (2015)."""

    def __init__(self, size: int, learning_rate: float) -> None:
        self.learning_rate, self.steps, self.moments = learning_rate, 0, np.zeros((2, size))

    def step(self, gradient: Floats) -> Floats:
        """The move along a gradient."""
        mean, square = self.moments
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (np.square(gradient, dtype=np.float64) - square)
        self.steps += 1
        scale = self.learning_rate * np.sqrt(1 - 0.999**self.steps) / (1 - 0.9**self.steps)
        return scale * mean / (np.sqrt(square) + 1e-12)


def prior_gradient(scores: Floats, regrets: Floats) -> Floats:
    """Equation IV.9 from two or more draws: the mean of regret × score.

    Each regret is taken less the mean of the others, which adds no bias.
    """
    return (regrets - regrets.mean()) @ scores / (len(regrets) - 1)


class Nature:
    """A prior that ascends on the Bayesian regret, by Adam on the logarithms of its parameters.

    Args:
        prior: β₀.
        learning_rate: η_β. At 0 the prior stays as it is.
        floor, ceiling: The range onto which each step projects the parameters.

    Attributes:
        prior: The present one.
    """

    def __init__(
        self, prior: DirichletPrior, learning_rate: float, floor: float, ceiling: float
    ) -> None:
        if not isinstance(prior, DirichletPrior):
            raise ValueError(f"prior must be a DirichletPrior, got {checks.shown(prior)}")
        self.prior = prior
        self.floor = checks.number("floor", floor, MIN_CONCENTRATION, MAX_CONCENTRATION)
        self.ceiling = checks.number("ceiling", ceiling, self.floor, MAX_CONCENTRATION)
        self.adam = Adam(prior.parameters.size, checks.number("prior_rate", learning_rate, 0, 10))

    def ascend(self, scores: Floats, regrets: Floats) -> None:
        """Take one step, from the scores of some draws and the agent's regret in each."""
        if self.adam.learning_rate:
            parameters = self.prior.parameters
            parameters *= np.exp(self.adam.step(parameters * prior_gradient(scores, regrets)))
            self.prior = self.prior.with_parameters(parameters.clip(self.floor, self.ceiling))
