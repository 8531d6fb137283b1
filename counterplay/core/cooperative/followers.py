"""How a follower answers a commitment (sections I.3.1 and A.1.8 of the thesis)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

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

MODELS = ("optimal", "boltzmann", "epsilon-greedy")

# See `Follower.model`.
FollowerModel: TypeAlias = str | Callable[[MDP], ArrayLike] | Model


@dataclass(frozen=True)
class Follower:
    """A model of the follower, who knows the rewards and sees the commitment.

    Attributes:
        model: `"optimal"`; `"boltzmann"`, with π(b | s) ∝ exp(β Q*(s, b)); `"epsilon-greedy"`,
            uniform with probability ε and otherwise optimal; a function from the follower's `MDP`
            to a policy, as actions `[s]` or probabilities `[s, b]`; or a trained policy with
            Stable-Baselines3's `predict`, which is shown the state or, if its
            `observation_space` asks for that, the state followed by the commitment.
        beta: β, the inverse temperature.
        epsilon: ε.
    """

    model: FollowerModel = "optimal"
    beta: float = 10.0
    epsilon: float = 0.1

    def __post_init__(self) -> None:
        if not (callable(self.model) or is_model(self.model)):
            checks.choice("follower", self.model, MODELS)
        checks.number("beta", self.beta, 0, 1e100)
        checks.number("epsilon", self.epsilon, 0, 1)

    def check_fits(self, shape: tuple[int, int, int]) -> None:
        """Refuse a trained policy whose spaces are not those of a game of this shape."""
        if is_model(self.model):
            trained.sees_commitment(self.model, *shape)

    def respond(self, mdp: MDP, rng: KernelStream | None = None) -> Floats:
        """`[s, b]`, the follower's policy in the MDP that a commitment leaves.

        Optimal actions that tie share their probability evenly. Given `rng`, the optimal follower
        instead draws one of its best deterministic policies, as Proposition I.4.9 assumes.
        """
        if not isinstance(self.model, str):
            model = self.model
            policy = trained.response(model, mdp) if is_model(model) else model(mdp)
            return policy_matrix("the follower's policy", policy, mdp.states, mdp.actions)
        checks.discount(mdp.discount, MAX_TIE_DISCOUNT)
        solution = mdp.solve()
        if self.model == "boltzmann":
            return softmax(self.beta * solution.q, axis=1)
        best = solution.optimal_actions()
        if self.model == "optimal" and rng is not None:
            return one_hot(choose(best, rng), mdp.actions)
        epsilon = self.epsilon if self.model == "epsilon-greedy" else 0
        return (1 - epsilon) * best / best.sum(axis=1, keepdims=True) + epsilon / mdp.actions


def commitment_value(game: Game, commitment: ArrayLike, follower: Follower | None = None) -> float:
    """The exact value at the start of a commitment, against an optimal follower by default."""
    mdp = game.follower_mdp(commitment)
    return float(game.start @ mdp.evaluate((follower or Follower()).respond(mdp)))


class Partnership(Game):
    """A game together with its follower: the whole truth behind a commitment environment."""

    follower: Follower

    def __init__(self, game: Game, follower: Follower) -> None:
        self._set(**vars(game) | {"follower": follower})
