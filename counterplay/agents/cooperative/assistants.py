"""Leaders of the assistance game. Each reads the level from its observations, in any form."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.cooperative.assistance.levels import Level
from counterplay.core.cooperative.assistance.partners import Partners, partners_of
from counterplay.core.cooperative.assistance.problems import AssistanceProblem, Sight
from counterplay.core.cooperative.maze_maker import OPEN
from counterplay.core.streams import agent_stream
from counterplay.kernels.draws import argmax

# Added to every likelihood, so that a try that no assumed kind would make leaves a posterior.
_TREMBLE = 1e-12
_LEAST_BELIEF = 1e-200  # above underflow, so that later tries can still restore a hypothesis


class Assistant:
    """Opens the two doors with the largest `gains`. Ties are broken at random.

    It starts afresh at the first observation of each episode, so it needs no `reset()`.
    """

    def __init__(self, problem: AssistanceProblem, seed: int | None = None) -> None:
        self.rules, self.view, self.rng = problem.rules, problem.view, agent_stream(seed)
        self.prizes: tuple[int, ...] | None = None

    def act(self, observation: ArrayLike) -> int:
        """The pair of doors to open."""
        self.sight = sight = self.view.read(observation)
        if sight.tried is None or self.prizes is None:
            self.prizes = self.begin(sight)
        self.layer = sum(1 << n for n, cell in enumerate(self.prizes) if cell not in sight.prizes)
        return argmax(self.rng, OPEN @ self.gains())

    def observe(self, action: int, reward: float | None, observation: ArrayLike) -> None:
        """Learn nothing."""

    def begin(self, sight: Sight) -> tuple[int, ...]:
        """Prepare for a level, and return its prizes' cells in the order of the layers' bits."""
        return sight.prizes

    def gains(self) -> Floats:
        """`[direction]`: what opening each door is worth now."""
        raise NotImplementedError


class Echo(Assistant):
    """Opens the door that the follower tried last, and another at random."""

    def gains(self) -> Floats:
        """1 for the latest direction tried."""
        return 1.0 * (np.arange(4) == self.sight.tried)


class PriorAssistant(Assistant):
    """Maximises Q* averaged over a uniform prior on the values' order and the kind of follower.

    It infers nothing from what the follower tries.

    Args:
        assumes: The kinds of follower in the prior, given as the environment's `partners` are.

    Attributes:
        belief: `[kind, order]`, the probability of each kind and each row of `rules.orders`.
        prizes: The cells of the prizes, to which the columns of `rules.orders` belong.
    """

    def __init__(
        self, problem: AssistanceProblem, seed: int | None = None, *, assumes: Partners = "train"
    ) -> None:
        super().__init__(problem, seed)
        self.kinds, rules = partners_of("assumes", assumes), problem.rules
        states = len(self.kinds) * len(rules.orders) * 2 ** len(rules.values) * rules.size**2
        checks.at_most("the bytes of the assistant's tables", 40 * states, checks.MAX_BYTES)

    def begin(self, sight: Sight) -> tuple[int, ...]:
        """Solve the level for every kind and order."""
        rules, prizes = self.rules, np.sort(sight.prizes)
        if len(prizes) != len(rules.values):
            raise ValueError("the first observation must show every prize: start at a reset")
        shape = len(self.kinds), len(rules.orders)
        self._optima = np.empty((*shape, 2 ** len(prizes), rules.size**2))
        self._policies = np.empty((*self._optima.shape, 4))
        for kind, order in np.ndindex(shape):
            solved = rules.solve(self.kinds[kind], prizes, rules.orders[order], sight.cart)
            self._policies[kind, order], self._optima[kind, order] = solved
        self.belief = np.full(shape, 1 / np.prod(shape))
        return tuple(prizes.tolist())

    def gains(self) -> Floats:
        """The mean under `belief` of what each door adds to Q*."""
        gains = self.rules.door_gains(self._policies, self._optima, self.layer, self.sight.cart)
        return self.belief.ravel() @ gains.reshape(-1, 4)


class BayesAssistant(PriorAssistant):
    """Maximises Q* averaged over the posterior on the values' order and the kind of follower.

    This is QMDP (Littman, Cassandra and Kaelbling, 1995). It acts as if the next step will remove
    all doubt, so it never opens a door in order to learn, and is not Bayes-optimal.

    Args:
        assumes: The kinds of follower in the prior, given as the environment's `partners` are.
    """

    def observe(self, action: int, reward: float | None, observation: ArrayLike) -> None:
        """Bayes' rule on the direction tried, and then a fickle follower's change of values."""
        tried = self.view.read(observation).tried
        if self.prizes is None or tried is None:
            raise ValueError("observe() takes the observation that followed an act()")
        likelihood = self._policies[:, :, self.layer, self.sight.cart, tried] + _TREMBLE
        belief = self.belief * likelihood
        belief /= belief.sum()
        for kind, partner in enumerate(self.kinds):
            if partner.rate:
                belief[kind] += partner.rate * (belief[kind].mean() - belief[kind])
        self.belief = np.maximum(belief, _LEAST_BELIEF)


class OptimalAssistant(Assistant):
    """An oracle that knows the values in force and the follower, and so has no regret.

    It is given one level, so each episode on another level needs a new agent.
    """

    def __init__(self, problem: AssistanceProblem, seed: int | None, instance: Level) -> None:
        super().__init__(problem, seed)
        self.level = instance
        self._solved: dict[int, tuple[Floats, Floats]] = {}

    def begin(self, sight: Sight) -> tuple[int, ...]:
        """Start with the level's first values."""
        prizes = tuple(self.level.cells.tolist())
        if set(sight.prizes) != set(prizes):
            raise ValueError("the observation is of another level than the oracle was given")
        self.t, self.order = 0, self.level.order
        return prizes

    def gains(self) -> Floats:
        """What each door adds to Q*."""
        if self.order not in self._solved:
            self._solved[self.order] = self.level.solve(self.order)
        return self.rules.door_gains(*self._solved[self.order], self.layer, self.sight.cart)

    def observe(self, action: int, reward: float | None, observation: ArrayLike) -> None:
        """Follow a fickle partner's values."""
        self.t, self.order = self.t + 1, self.level.order_after(self.t, self.order)
