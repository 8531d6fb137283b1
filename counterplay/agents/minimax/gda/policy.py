"""A trained history-dependent policy: playing it, and measuring its regret. Needs no torch."""

import warnings
from typing import Any

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.history import History
from counterplay.core.mdp import MDP
from counterplay.core.minimax.dirichlet.network import layers_of, logits
from counterplay.core.minimax.dirichlet.priors import DirichletPrior, DirichletProblem, Draws
from counterplay.core.minimax.dirichlet.rollouts import roll_out
from counterplay.core.streams import Purpose, stream
from counterplay.core.tally import Singles

# The numbers that a batch of evaluation episodes may hold, unless one episode needs more.
_BATCH_ENTRIES = 4_000_000


class LearnedPolicy:
    """What Algorithm 12 returns.

    Attributes:
        prior: β, where nature stood at the end.
        horizon: The episode length that it was trained for.
        sizes, weights: The network's widths from input to output, and its flat weights.
        curve: `[step]`, the mean regret of each training step's episodes.
    """

    def __init__(
        self,
        prior: DirichletPrior,
        horizon: int,
        sizes: tuple[int, ...],
        weights: Singles,
        curve: Floats,
    ) -> None:
        self.prior, self.horizon, self.curve = prior, horizon, curve
        self.sizes, self.weights = sizes, weights

    def agent(self, problem: DirichletProblem, seed: int | None = None) -> "NetworkAgent":
        """An agent that plays this policy. The method is a factory that `evaluate` accepts."""
        if not isinstance(problem, DirichletProblem):
            raise ValueError(f"problem must be a dirichlet problem, got {checks.shown(problem)}")
        self._check_fit("problem", problem.prior)
        if problem.horizon != self.horizon:
            message = (
                f"a policy trained for horizon={self.horizon} is playing {problem.horizon} steps"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return NetworkAgent(self, seed)

    def regrets(
        self, against: DirichletPrior | MDP, episodes: int = 1000, seed: int | None = None
    ) -> Floats:
        """`[episode]`, unbiased estimates of the regret, each in a new draw from a prior.

        Args:
            against: A `DirichletPrior`, or one `MDP`.
        """
        if not isinstance(against, DirichletPrior | MDP):
            raise ValueError(
                f"against must be a DirichletPrior or an MDP, got {checks.shown(against)}"
            )
        self._check_fit("against", against)
        episodes = checks.integer("episodes", episodes, 1)
        rules: dict[str, Any] = {"discount": against.discount, "start": against.start}
        setting = DirichletPrior(**self.prior.to_arrays() | rules)
        each = against.actions * (against.states + 3) * (self.horizon + against.states)
        size, layers = max(_BATCH_ENTRIES // each, 1), layers_of(self.weights, self.sizes)
        members, noise = stream(seed, Purpose.INSTANCE), stream(seed, Purpose.NOISE)
        found = []
        for first in range(0, episodes, size):
            draws = _draw(against, members, min(size, episodes - first))
            found.append(roll_out(layers, setting, draws, self.horizon, 1, noise).regrets())
        return np.concatenate(found)

    def _check_fit(self, name: str, world: DirichletPrior | MDP) -> None:
        states, actions = world.states, world.actions
        if (states, actions) != (self.prior.states, self.prior.actions):
            raise ValueError(
                f"{name} must have the policy's {self.prior.states} states and "
                f"{self.prior.actions} actions, got {states} and {actions}"
            )
        if self.prior.rewards is None and not _pays_coins(world):
            raise ValueError(
                f"{name} must have reward_betas, or be an MDP with rewards from 0 to 1, because "
                "this policy reads rewards of 1 or 0"
            )


class NetworkAgent:
    """Samples its actions from a `LearnedPolicy`."""

    def __init__(self, policy: LearnedPolicy, seed: int | None = None) -> None:
        prior, self.policy, self.rng = policy.prior, policy, stream(seed, Purpose.AGENT)
        self.layers = layers_of(policy.weights, policy.sizes)
        self.history = History(prior.states, prior.actions, policy.horizon, prior.rewards is None)

    def act(self, observation: int) -> int:
        """A draw from the softmax, made by adding Gumbel noise to the logits."""
        outputs = logits(self.layers, self.history.see(observation)[None])[0]
        return int((outputs + self.rng.gumbel(size=len(outputs))).argmax())

    def observe(self, action: int, reward: float | None, observation: int) -> None:
        """Count the transition."""
        self.history.add(action, reward, observation)

    def reset(self) -> None:
        """Forget the episode."""
        self.history.clear()


def _pays_coins(against: DirichletPrior | MDP) -> bool:
    if isinstance(against, DirichletPrior):
        return against.rewards is None
    return bool(((against.rewards >= 0) & (against.rewards <= 1)).all())


def _draw(against: DirichletPrior | MDP, rng: np.random.Generator, count: int) -> Draws:
    if isinstance(against, DirichletPrior):
        return against.draw(rng, count)
    parts = against.to_arrays()["transitions"], against.action_rewards(), np.zeros(0)
    return Draws(*(np.repeat(part[None], count, axis=0) for part in parts))
