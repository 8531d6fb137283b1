"""MDPs drawn from a Dirichlet prior, and the Chain."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.mdp import MDP
from counterplay.core.minimax.dirichlet.priors import DirichletPrior, DirichletProblem, Draws, chain
from counterplay.envs.base import Source
from counterplay.envs.canvas import Frame
from counterplay.envs.levels import InstanceSeed
from counterplay.envs.minimax import pictures
from counterplay.envs.networks import NetworkView
from counterplay.envs.tabular import TabularEnv
from counterplay.envs.walks import Walk


class DirichletSource(Source[MDP]):
    """Draws from a prior, and keeps the `latest` draw with its score."""

    latest: Draws

    def __init__(
        self,
        *,
        concentrations: ArrayLike = 1.0,
        rewards: ArrayLike | None = None,
        reward_betas: ArrayLike | None = None,
        states: int | None = None,
        actions: int | None = None,
        discount: float = 1.0,
        start: ArrayLike | None = None,
        instance_seed: InstanceSeed = None,
    ) -> None:
        self.prior = DirichletPrior(
            concentrations,
            rewards=rewards,
            reward_betas=reward_betas,
            states=states,
            actions=actions,
            discount=discount,
            start=start,
        )
        self._fix(instance_seed)

    def draw(self, rng: np.random.Generator) -> MDP:
        """Draw an MDP."""
        self.latest = self.prior.draw(rng)
        return self.prior.mdp(self.latest)


class ChainSource(Source[MDP]):
    """The Chain, and the prior that agents are told."""

    def __init__(
        self,
        *,
        states: int = 5,
        slip: float = 0.2,
        small: float = 2.0,
        large: float = 10.0,
        concentrations: ArrayLike = 1.0,
        discount: float = 1.0,
        start: ArrayLike | None = 0,
    ) -> None:
        model = chain(states, slip, small, large)
        self.small, self.large = float(small), float(large)
        self.prior = DirichletPrior(
            concentrations,
            rewards=model.rewards[0],
            states=states,
            actions=2,
            discount=discount,
            start=start,
        )
        self.fixed = self.prior.mdp(model)


class _PriorEnv(TabularEnv):
    """A tabular environment whose agents are told a Dirichlet prior."""

    source: DirichletSource | ChainSource

    def __init__(
        self, *, horizon: int = 1000, render_mode: str | None = None, **instance: Any
    ) -> None:
        source = type(self).source_type(**instance)
        prior = source.prior
        shape = prior.states, prior.actions
        super().__init__(source, shape, prior.discount, horizon, render_mode)
        self.network_view = NetworkView.of_counts(*shape, rewards=prior.rewards is None)

    @property
    def problem(self) -> DirichletProblem:
        """The prior, which holds the mean rewards if they are known."""
        prior = self.source.prior
        return DirichletProblem(
            prior.states, prior.actions, prior.discount, prior, **self._problem_fields()
        )

    def _render(self) -> Frame:
        return pictures.pixels(self.instance, self.history, self.state, self.horizon)


class DirichletEnv(_PriorEnv):
    """Act in an MDP that each reset draws from a known product of Dirichlet distributions.

    The defaults are those of section IV.6.3. Small concentrations give nearly deterministic MDPs,
    in which one exploratory step can be irreversible.

    Args:
        concentrations: α, `[s, a, s']`, or one number for all.
        rewards: The known mean rewards, `[s]` or `[s, a]`. By default the Chain's.
        reward_betas: In place of `rewards`, Beta parameters `[s, a, 2]` or `[2]` for the means.
        states, actions: The sizes, where no array shows them. By default 5 and 2.
        discount: γ.
        start: A state, or a distribution over the states. By default uniform.
        instance_seed: Fixes the MDP.
        horizon: The number of steps.

    Action:
        `Discrete(actions)`.

    Observation:
        `Discrete(states)`, the state.

    Reward:
        `rewards[s, a]`. With `reward_betas` it is 1 or 0, with the drawn mean.
    """

    source_type = DirichletSource

    def _walk(self) -> Walk:
        return super()._walk()._replace(coins=self.source.prior.rewards is None)


class ChainEnv(_PriorEnv):
    """The Chain of Strens (2000), where a small sure reward hides a large distant one.

    Agents are told the mean rewards and a Dirichlet prior, but not the transitions.

    Args:
        states: The length of the chain.
        slip: The chance that an action has the other's effect.
        small, large: The two payoffs.
        concentrations: The prior that agents are told: `[s, a, s']`, or one number for all.
        discount: γ.
        start: A state, or a distribution over the states. None is uniform.
        horizon: The number of steps.

    Action:
        `Discrete(2)`: 0 advances, and 1 returns to state 0.

    Observation:
        `Discrete(states)`, the state.

    Reward:
        `small` for a return to state 0, `large` for staying in the last state, and otherwise 0.
    """

    source_type = ChainSource
    source: ChainSource

    def _walk(self) -> Walk:
        payoffs = self.source.large * np.eye(self.source.prior.states)
        payoffs[:, 0] = self.source.small
        return super()._walk()._replace(payoffs=payoffs)
