"""Products of Dirichlet and Beta distributions as priors over MDPs (appendix D.1.2)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.frozen import Frozen
from counterplay.core.mdp import MAX_REWARD, MDP
from counterplay.core.problems import ControlProblem
from counterplay.core.transitions import start_distribution

MIN_CONCENTRATION, MAX_CONCENTRATION = 1e-9, 1e9
MAX_STATES, MAX_ACTIONS = 300, 100


def chain(states: int = 5, slip: float = 0.2, small: float = 2, large: float = 10) -> "Draws":
    """The Chain of Strens (2000), with its mean rewards, as a batch of one MDP.

    Action 0 advances, and earns `large` if it stays in the last state. Action 1 returns to state 0
    and earns `small`. With probability `slip` an action has the other's effect.
    """
    states = checks.integer("states", states, 2, MAX_STATES)
    slip = checks.number("slip", slip, 0, 1)
    effects, payoffs = np.zeros((2, states, states)), np.zeros((2, states))
    effects[0, range(states), np.minimum(np.arange(states) + 1, states - 1)] = effects[1, :, 0] = 1
    payoffs[0, -1], payoffs[1] = checks.number("large", large), checks.number("small", small)
    mixing = np.array([[1 - slip, slip], [slip, 1 - slip]])
    transitions = np.einsum("ae,esn->san", mixing, effects, order="C")
    return Draws(transitions[None], (payoffs.T @ mixing)[None], np.zeros((1, 0)))


class Draws(NamedTuple):
    """MDPs drawn from a prior.

    Attributes:
        transitions: `[m, s, a, s']`.
        rewards: `[m, s, a]`, the means.
        scores: `[m, parameter]`, the gradient of each draw's log density in the prior's parameters.
    """

    transitions: Floats
    rewards: Floats
    scores: Floats


class DirichletPrior(Frozen):
    """An immutable prior β over MDPs, with independent rows P(· | s, a) ~ Dirichlet(α[s, a]).

    Args:
        concentrations: α, `[s, a, s']`, or one number for all.
        rewards: The known mean rewards, `[s]` or `[s, a]`. By default the Chain's.
        reward_betas: In place of `rewards`, the parameters `[s, a, 2]` or `[2]` of Beta priors on
            the means. Rewards are then 1 or 0.
        states, actions: The sizes, where no array shows them. By default 5 and 2.
        discount: γ.
        start: A state, or a distribution over the states. By default uniform.
    """

    concentrations: Floats
    rewards: Floats | None
    reward_betas: Floats | None
    states: int
    actions: int
    discount: float
    start: Floats

    def __init__(
        self,
        concentrations: ArrayLike = 1.0,
        *,
        rewards: ArrayLike | None = None,
        reward_betas: ArrayLike | None = None,
        states: int | None = None,
        actions: int | None = None,
        discount: float = 1.0,
        start: ArrayLike | None = None,
    ) -> None:
        if rewards is not None and reward_betas is not None:
            raise ValueError("give rewards, which are known, or reward_betas, but not both")
        alphas = _positive("concentrations", concentrations)
        betas = None if reward_betas is None else _positive("reward_betas", reward_betas)
        if rewards is not None:
            rewards = checks.array("rewards", rewards, low=-MAX_REWARD, high=MAX_REWARD)
        shapes = alphas.shape[:-1], getattr(betas, "shape", ())[:-1], getattr(rewards, "shape", ())
        states = checks.integer("states", _size(states, shapes, 0, 5), 1, MAX_STATES)
        actions = checks.integer("actions", _size(actions, shapes, 1, 2), 1, MAX_ACTIONS)
        if betas is not None:
            betas = _spread("reward_betas", betas, (2,), (states, actions, 2))
        elif rewards is not None:
            rewards = rewards[:, None] if rewards.shape == (states,) else rewards
            rewards = _spread("rewards", rewards, (states, 1), (states, actions))
        elif actions == 2 and states > 1:
            rewards = chain(states).rewards[0]
        else:
            raise ValueError(
                f"give rewards or reward_betas: no Chain has states={states}, actions={actions}"
            )
        self._set(
            concentrations=_spread("concentrations", alphas, (), (states, actions, states)),
            rewards=rewards,
            reward_betas=betas,
            states=states,
            actions=actions,
            discount=checks.number("discount", discount, 0, 1),
            start=start_distribution([1 / states] * states if start is None else start, states),
        )

    @property
    def parameters(self) -> Floats:
        """The concentrations, and then any Beta parameters, as one fresh vector."""
        betas = () if self.reward_betas is None else self.reward_betas
        return np.append(self.concentrations, betas)

    def with_parameters(self, parameters: ArrayLike) -> "DirichletPrior":
        """The same prior with other `parameters`."""
        values = _positive("parameters", parameters, self.parameters.shape)
        alphas, betas = np.split(values, [self.concentrations.size])
        shape = self.states, self.actions, -1
        changes = {"concentrations": alphas.reshape(shape)}
        if self.reward_betas is not None:
            changes["reward_betas"] = betas.reshape(shape)
        other = object.__new__(DirichletPrior)
        other._set(**vars(self) | changes)
        return other

    def draw(self, rng: np.random.Generator, count: int = 1) -> Draws:
        """Draw `count` MDPs."""
        count = checks.integer("count", count, 1)
        size = 2 * count * self.concentrations.nbytes  # the transitions and their scores
        checks.at_most("the bytes of the draws", size, checks.MAX_BYTES, count=count)
        transitions, scores = draw_rows(rng, self.concentrations, count)
        if self.reward_betas is None:
            return Draws(transitions, np.tile(np.asarray(self.rewards), (count, 1, 1)), scores)
        chances, more = draw_rows(rng, self.reward_betas, count)
        return Draws(transitions, chances[..., 0].copy(), np.hstack([scores, more]))

    def mdp(self, draws: Draws, member: int = 0) -> MDP:
        """One of the draws as a model."""
        return MDP(draws.transitions[member], draws.rewards[member], self.discount, self.start)

    def to_arrays(self) -> dict[str, Any]:
        """The constructor's arguments, as fresh arrays."""
        names = "concentrations", "rewards", "reward_betas", "start"
        arrays = {name: vars(self)[name].copy() for name in names if vars(self)[name] is not None}
        return arrays | {"discount": self.discount}

    def __repr__(self) -> str:
        return (
            f"DirichletPrior(states={self.states}, actions={self.actions}, "
            f"discount={self.discount})"
        )


@dataclass(frozen=True)
class DirichletProblem(ControlProblem):
    """Act step by step in an MDP, knowing the prior and, unless they are drawn, the rewards."""

    kind = "dirichlet"

    prior: DirichletPrior

    @property
    def rewards_known(self) -> bool:  # type: ignore[override]
        """Whether the prior holds the mean rewards."""
        return self.prior.rewards is not None


def draw_rows(rng: np.random.Generator, alphas: Floats, count: int) -> tuple[Floats, Floats]:
    """Dirichlet draws μ along the last axis, and their scores ψ(Σα) − ψ(αᵢ) + ln μᵢ, flattened.

    Half of all Gamma(0.001) draws underflow to 0, so they are made as logarithms, from
    Gamma(α) = Gamma(α + 1) · U^(1/α).
    """
    shape = count, *alphas.shape
    logs = np.log(rng.standard_gamma(alphas + 1, shape)) - rng.standard_exponential(shape) / alphas
    logs -= logs.max(axis=-1, keepdims=True)
    weights = np.exp(logs)
    totals = weights.sum(axis=-1, keepdims=True)
    scores = digamma(alphas.sum(axis=-1, keepdims=True)) - digamma(alphas) + logs - np.log(totals)
    return weights / totals, scores.reshape(count, -1)


def _positive(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    return checks.array(name, value, shape, MIN_CONCENTRATION, MAX_CONCENTRATION)


def _size(given: int | None, shapes: tuple[tuple[int, ...], ...], axis: int, default: int) -> int:
    shown = (shape[axis] for shape in shapes if len(shape) > axis)
    return next(shown, default) if given is None else given


def _spread(name: str, values: Floats, short: tuple[int, ...], full: tuple[int, ...]) -> Floats:
    if values.shape not in (short, full):
        raise ValueError(f"{name} must have shape {full}, got {values.shape}")
    return np.broadcast_to(values, full).copy()
