"""Posterior sampling (Strens, 2000) under a Dirichlet prior."""

import numpy as np

from counterplay.core import checks
from counterplay.core.minimax.dirichlet.priors import (
    MAX_CONCENTRATION,
    DirichletPrior,
    DirichletProblem,
)
from counterplay.core.minimax.dirichlet.rollouts import optimal_gaps
from counterplay.core.streams import Purpose, stream
from counterplay.core.transitions import MAX_ENTRIES


class DirichletPsrl:
    """Draws an MDP from the posterior every `period` steps, and plays its optimal policy.

    Args:
        lookahead: Plans end this many steps after the period does, or at the horizon.
    """

    def __init__(
        self,
        problem: DirichletProblem,
        seed: int | None = None,
        *,
        period: int = 10,
        lookahead: int = 1000,
    ) -> None:
        self.prior, self.horizon = problem.prior, problem.horizon
        self.period = checks.integer("period", period, 1)
        self.reach = min(self.period + checks.integer("lookahead", lookahead), self.horizon)
        checks.at_most(
            "(period + lookahead) × states × actions",
            self.reach * problem.states * problem.actions,
            MAX_ENTRIES,
            period=period,
            lookahead=lookahead,
        )
        self.rng = stream(seed, Purpose.AGENT)
        self.reset()

    def reset(self) -> None:
        """Go back to the prior."""
        self.counts = np.zeros(self.prior.concentrations.shape)
        self.outcomes = np.zeros((self.prior.states, self.prior.actions, 2))
        self.t, self.state = 0, -1
        self.plan, self.planned_at = np.zeros((0, 0), np.int64), 0

    def posterior(self) -> DirichletPrior:
        """The prior, updated with all that was observed."""
        seen = np.append(self.counts, self.outcomes if self.prior.rewards is None else ())
        return self.prior.with_parameters(
            np.minimum(self.prior.parameters + seen, MAX_CONCENTRATION)
        )

    def act(self, observation: int) -> int:
        """The drawn MDP's optimal action."""
        self.state = checks.index("observation", observation, self.prior.states)
        if self.t - self.planned_at >= len(self.plan):
            drawn = self.posterior().draw(self.rng)
            to_go = min(self.horizon - self.t % self.horizon, self.reach)
            gaps = optimal_gaps(drawn.transitions, drawn.rewards, self.prior.discount, to_go)
            self.plan, self.planned_at = gaps[0, : self.period].argmin(axis=-1), self.t
        return int(self.plan[self.t - self.planned_at, self.state])

    def observe(self, action: int, reward: float | None, observation: int) -> None:
        """Count the transition, and the reward if its mean is unknown."""
        if self.state < 0:
            raise ValueError("the first state is unknown: call act() before observe()")
        action = checks.index("action", action, self.prior.actions)
        reached = checks.index("observation", observation, self.prior.states)
        if self.prior.rewards is None:
            won = checks.number("reward", reward, 0, 1)
            self.outcomes[self.state, action] += won, 1 - won
        self.counts[self.state, action, reached] += 1
        self.t, self.state = self.t + 1, reached
