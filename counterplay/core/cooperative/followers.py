"""How a follower answers a commitment (sections I.3.1 and A.1.8 of the thesis)."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.cooperative import trained
from counterplay.core.cooperative.game import Game, choose
from counterplay.core.mdp import MDP
from counterplay.core.policies import Model, is_model
from counterplay.core.solvers import MAX_TIE_DISCOUNT
from counterplay.core.transitions import one_hot, policy_matrix
from counterplay.kernels.draws import KernelStream
from counterplay.storage.secrets import keyword_literals

# The built-in models, each with the parameters that it reads.
MODELS = {
    "optimal": (),
    "boltzmann": ("beta",),
    "epsilon-greedy": ("epsilon",),
    "myopic": ("discount",),
    "overconfident": (),
    "loss-averse": ("factor",),
}

# See `Follower.model`.
FollowerModel: TypeAlias = "str | Follower | Callable[[MDP], ArrayLike] | Model"


@dataclass(frozen=True)
class Follower:
    """A model of the follower, who knows the rewards and sees the commitment.

    | Model | Policy |
    |---|---|
    | `"optimal"` | A best action |
    | `"boltzmann"` | π(b given s) ∝ exp(β Q*(s, b)) |
    | `"epsilon-greedy"` | Uniform with probability ε, and otherwise a best action |
    | `"myopic"` | A best action under its own `discount` |
    | `"overconfident"` | A best action if nothing slipped: see `MDP.without_slips` |
    | `"loss-averse"` | A best action if negative rewards were multiplied by `factor` |

    Attributes:
        model: A name from the table, which may set its parameter, as in `"myopic(discount=0.3)"`,
            and then overrides the field; another `Follower`; a function from the follower's `MDP`
            to a policy, as actions `[s]` or probabilities `[s, b]`; or a trained policy with
            Stable-Baselines3's `predict`, which is shown the state or, if its
            `observation_space` asks for that, the state followed by the commitment.
        beta: β, the inverse temperature.
        epsilon: ε.
        discount: The myopic follower's own discount.
        factor: What the loss-averse follower multiplies negative rewards by.
    """

    model: FollowerModel = "optimal"
    beta: float = 10.0
    epsilon: float = 0.1
    discount: float = 0.5
    factor: float = 5.0

    def __post_init__(self) -> None:
        if isinstance(given := self.model, Follower):
            vars(self).update({field.name: getattr(given, field.name) for field in fields(given)})
        elif not (callable(given) or is_model(given)):
            vars(self).update(_parsed(given))
        checks.number("beta", self.beta, 0, 1e100)
        checks.number("epsilon", self.epsilon, 0, 1)
        checks.number("the follower's discount", self.discount, 0, MAX_TIE_DISCOUNT)
        checks.number("factor", self.factor, 0, 1e6)

    def check_fits(self, shape: tuple[int, int, int]) -> None:
        """Refuse a trained policy whose spaces are not those of a game of this shape."""
        if is_model(self.model):
            trained.sees_commitment(self.model, *shape)

    def believed(self, mdp: MDP) -> MDP:
        """The MDP that the follower solves when it acts in `mdp`."""
        if self.model == "myopic":
            return MDP(mdp.transitions, mdp.rewards, self.discount, mdp.start)
        if self.model == "loss-averse":
            return MDP(mdp.transitions, self.felt(mdp.rewards), mdp.discount, mdp.start)
        return mdp.without_slips() if self.model == "overconfident" else mdp

    def believed_game(self, game: Game) -> Game:
        """The game whose `follower_mdp` of a commitment is what the follower solves."""
        if self.model == "myopic":
            return Game(game.transitions, game.rewards, self.discount, game.start, game.shape[1:])
        if self.model == "loss-averse":
            return game.with_rewards(self.felt(game.rewards))
        return game.without_slips() if self.model == "overconfident" else game

    def respond(self, mdp: MDP, rng: KernelStream | None = None) -> Floats:
        """`[s, b]`, the follower's policy in the MDP that a commitment leaves.

        Optimal actions that tie share their probability evenly. Given `rng`, the optimal follower
        instead draws one of its best deterministic policies, as Proposition I.4.9 assumes.
        """
        if not isinstance(self.model, str):
            model: Any = self.model
            policy = trained.response(model, mdp) if is_model(model) else model(mdp)
            return policy_matrix("the follower's policy", policy, mdp.states, mdp.actions)
        checks.discount(mdp.discount, MAX_TIE_DISCOUNT)
        solution = self.believed(mdp).solve()
        if self.model == "boltzmann":
            return softmax(self.beta * solution.q, axis=1)
        best = solution.optimal_actions()
        if self.model == "optimal" and rng is not None:
            return one_hot(choose(best, rng), mdp.actions)
        epsilon = self.epsilon if self.model == "epsilon-greedy" else 0
        return (1 - epsilon) * best / best.sum(axis=1, keepdims=True) + epsilon / mdp.actions

    def felt(self, rewards: Floats) -> Floats:
        """The rewards as it weighs them."""
        factor = self.factor if self.model == "loss-averse" else 1.0
        return np.where(rewards < 0, factor * rewards, rewards)


def _parsed(text: object) -> dict[str, object]:
    """The fields that a name sets, with the literal parameters in its brackets."""
    if not isinstance(text, str):
        raise checks.unknown("follower", text, MODELS)
    name, bracket, rest = text.strip().partition("(")
    name = checks.choice("follower", name.strip(), MODELS)
    if (parameters := keyword_literals(bracket + rest)) is None:
        raise ValueError(
            "follower must be a name, optionally with literal keyword arguments such as "
            f"myopic(discount=0.5), got {checks.shown(text)}"
        )
    checks.arguments(name, parameters, MODELS[name])
    return {"model": name, **parameters}


def commitment_value(game: Game, commitment: ArrayLike, follower: Follower | None = None) -> float:
    """The exact value at the start of a commitment, against an optimal follower by default."""
    mdp = game.follower_mdp(commitment)
    return float(game.start @ mdp.evaluate((follower or Follower()).respond(mdp)))


class Partnership(Game):
    """A game together with its follower: the whole truth behind a commitment environment."""

    follower: Follower
    _game: Game

    def __init__(self, game: Game, follower: Follower) -> None:
        self._set(**vars(game) | {"follower": follower, "_game": game})

    def without_slips(self) -> Game:
        """As the game's."""
        return self._game.without_slips()
