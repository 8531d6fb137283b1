"""Algorithm 12, stochastic gradient descent-ascent, for a network against a Dirichlet prior."""

from dataclasses import dataclass

import numpy as np

from counterplay.agents.minimax.gda.policy import LearnedPolicy
from counterplay.agents.torch_support import require
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.minimax.dirichlet.ascent import Adam, Nature
from counterplay.core.minimax.dirichlet.network import initial_weights, layers_of, weight_count
from counterplay.core.minimax.dirichlet.priors import DirichletPrior, Draws
from counterplay.core.minimax.dirichlet.rollouts import roll_out, thinned
from counterplay.core.streams import Purpose, stream
from counterplay.core.tally import Singles, feature_count

MAX_STEP_ENTRIES, MAX_WEIGHTS = 200_000_000, 20_000_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of a training run.

    Attributes:
        hidden: The widths of the hidden layers.
        mdps, rollouts: M, the MDPs drawn in a step, and the episodes played in each.
        policy_rate, prior_rate: η_π and η_β, Adam's rates. At a `prior_rate` of 0 the policy
            learns a best response to the prior.
        floor, ceiling: The range of the prior's parameters.
        entropy: The first weight of an entropy bonus, in units of the range of the rewards.
        entropy_half_life: The number of steps in which that weight halves.
        backward_share: The share of the time steps, at most, that the backward pass samples.
    """

    hidden: tuple[int, ...] = (100, 100)
    mdps: int = 18
    rollouts: int = 2
    policy_rate: float = 1e-3
    prior_rate: float = 0.004
    floor: float = 0.01
    ceiling: float = 100.0
    entropy: float = 0.05
    entropy_half_life: float = 1000.0
    backward_share: float = 0.25

    def __post_init__(self) -> None:
        widths = checks.array("hidden", self.hidden, (None,))
        checks.positive("backward_share", self.backward_share)
        clean = {
            "hidden": tuple(checks.integer("a width in hidden", width, 1) for width in widths),
            "mdps": checks.integer("mdps", self.mdps, 2),
            "rollouts": checks.integer("rollouts", self.rollouts, 1),
            "policy_rate": checks.number("policy_rate", self.policy_rate, 0, 10),
            "prior_rate": checks.number("prior_rate", self.prior_rate, 0, 10),
            "floor": checks.positive("floor", self.floor),
            "ceiling": checks.positive("ceiling", self.ceiling),
            "entropy": checks.number("entropy", self.entropy, 0, 1000),
            "entropy_half_life": checks.positive("entropy_half_life", self.entropy_half_life),
            "backward_share": checks.number("backward_share", self.backward_share, 0, 1),
        }
        vars(self).update(clean)


class Training:
    """The whole state of a run."""

    def __init__(
        self, prior: DirichletPrior, horizon: int, seed: int | None, settings: Settings
    ) -> None:
        self.nature = Nature(prior, settings.prior_rate, settings.floor, settings.ceiling)
        self.initial, self.horizon = prior, checks.integer("horizon", horizon, 1)
        self.seed = None if seed is None else checks.integer("seed", seed)
        self.settings, self.rng = settings, stream(seed, Purpose.TRAINING)
        features = feature_count(prior.states, prior.actions, prior.rewards is None)
        self.sizes = features, *settings.hidden, prior.actions
        episodes = settings.mdps * settings.rollouts
        _check_sizes(self.horizon, episodes, self.sizes)
        self.weights = initial_weights(self.rng, self.sizes)
        self.adam = Adam(self.weights.size, settings.policy_rate)
        self.curve: list[float] = []
        self._seen = np.empty((self.horizon, episodes, features), np.float32)

    def step(self) -> None:
        """One round of Algorithm 12: both players move on the same M draws."""
        draws = self.nature.prior.draw(self.rng, self.settings.mdps)
        regrets, gradient = self.estimate(draws)
        self.weights -= self.adam.step(gradient)
        self.nature.ascend(draws.scores, regrets)
        self.curve.append(float(regrets.mean()))

    def estimate(self, draws: Draws) -> tuple[Floats, Floats]:
        """The regret in each MDP, and g_π: the gradient of their mean in the weights (IV.8)."""
        layers, repeats = layers_of(self.weights, self.sizes), self.settings.rollouts
        played = roll_out(
            layers, self.initial, draws, self.horizon, repeats, self.rng, self._seen, self._bonus()
        )
        slopes = played.slopes().reshape(-1, self.sizes[-1])
        kept, slopes = thinned(slopes, self.settings.backward_share, self.rng)
        features = self._seen.reshape(-1, self.sizes[0])[kept]
        return played.regrets(), backward(self.weights, self.sizes, features, slopes)

    def policy(self) -> LearnedPolicy:
        """The present policy and prior."""
        weights, curve = self.weights.copy(), np.array(self.curve)
        return LearnedPolicy(self.nature.prior, self.horizon, self.sizes, weights, curve)

    def _bonus(self) -> float:
        """Without it, the softmax saturates on the myopic action before it learns from counts."""
        settings, rewards = self.settings, self.initial.rewards
        unit = 1.0 if rewards is None else float(np.ptp(rewards))
        return unit * settings.entropy * 0.5 ** (len(self.curve) / settings.entropy_half_life)


def backward(weights: Singles, sizes: tuple[int, ...], features: Singles, slopes: Floats) -> Floats:
    """The gradient of Σ slopes · logits(features) in the weights."""
    torch = require()
    scale = abs(slopes).max(initial=0) or 1.0  # single precision holds rewards of any size
    with torch.enable_grad():
        flat = torch.from_numpy(weights).requires_grad_()
        *hidden, (matrix, bias) = layers_of(flat, sizes)
        values = torch.from_numpy(features)
        for inner, offset in hidden:
            values = torch.addmm(offset, values, inner).relu_()
        total = torch.addmm(bias, values, matrix) * torch.from_numpy(slopes / scale).float()
        total.sum().backward()
    return scale * flat.grad.double().numpy()


def _check_sizes(horizon: int, episodes: int, sizes: tuple[int, ...]) -> None:
    hidden = sizes[1:-1]
    checks.at_most(
        "horizon × mdps × rollouts × (features + units)",
        horizon * episodes * sum(sizes),
        MAX_STEP_ENTRIES,
        horizon=horizon,
        episodes=episodes,
        hidden=hidden,
    )
    checks.at_most("the number of weights", weight_count(sizes), MAX_WEIGHTS, hidden=hidden)
