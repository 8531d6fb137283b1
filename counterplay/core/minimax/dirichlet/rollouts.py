"""Episodes of a network in many MDPs at once, and the gradient of their regret in its logits.

The trainer knows each MDP, and so each action's gap Δₜ(s, a) = V*ₜ(s) − Q*ₜ(s, a). The regret is
the mean of Σₜ cₜ, with the cost cₜ = γᵗ Σₐ π(a | hₜ) Δₜ(sₜ, a), which has far less noise than the
return.
"""

import math
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.minimax.dirichlet.network import Layers, logits
from counterplay.core.minimax.dirichlet.priors import DirichletPrior, Draws
from counterplay.core.streams import kernel_stream
from counterplay.core.tally import Singles, TransitionTally
from counterplay.kernels.compiling import Bound, kernel, lean_kernel
from counterplay.kernels.draws import KernelStream, categorical, uniform


class EpisodeBatch(NamedTuple):
    """Episodes that advance in step. Those of one MDP are neighbours.

    Attributes:
        gaps: `[m, t, s, a]`, Δ.
        coins: Whether rewards are 1 or 0, in place of their means.
        entropy: τ. `direct` also holds the gradient of −γᵗ τ H(π(· | hₜ)).
        states: `[episode]`, the present ones.
        costs: `[t, episode]`, cₜ.
        direct: `[t, episode, a]`, the gradient of cₜ in the logits of step t.
        scores: `[t, episode, a]`, the gradient of ln π(aₜ | hₜ) in the same.
    """

    transitions: Floats
    rewards: Floats
    gaps: Floats
    discount: float
    coins: bool
    entropy: float
    rng: KernelStream
    tally: TransitionTally
    states: Integers
    costs: Floats
    direct: Floats
    scores: Floats

    @lean_kernel
    def advance(self, t: int, outputs: Singles) -> None:
        """Take step `t` of every episode, from the network's `outputs[episode, a]`."""
        episodes, actions = outputs.shape
        repeats, weight = episodes // len(self.gaps), self.discount**t
        for episode in range(episodes):
            member, state = episode // repeats, self.states[episode]
            chances, gaps = self.scores[t, episode], self.gaps[member, t, state]
            _softmax(outputs[episode], chances)
            action, cost, mean = categorical(self.rng, chances), 0.0, 0.0
            for other in range(actions):
                cost += chances[other] * gaps[other]
                mean += chances[other] * outputs[episode, other]
            self.costs[t, episode] = weight * cost
            for other in range(actions):
                excess = gaps[other] - cost + self.entropy * (outputs[episode, other] - mean)
                self.direct[t, episode, other] = weight * chances[other] * excess
                self.scores[t, episode, other] = (other == action) - chances[other]
            reward = self.rewards[member, state, action]
            if self.coins:
                reward = 1.0 if uniform(self.rng) < reward else 0.0
            reached = categorical(self.rng, self.transitions[member, state, action])
            _record(self.tally, episode, state, action, reward, reached)
            _arrive(self.tally, episode, reached, t + 1)
            self.states[episode] = reached

    def regrets(self) -> Floats:
        """`[m]`, an unbiased estimate of the policy's regret R(π, μ) in each MDP."""
        return self.costs.sum(axis=0).reshape(len(self.gaps), -1).mean(axis=1)

    def slopes(self) -> Floats:
        """`[t, episode, a]`, an unbiased estimate of the mean regret's gradient in the logits.

        An action's effect on its own step's cost is exact. Its effect on later costs is the score
        times those costs, less their mean in the other episodes of the same MDP.
        """
        horizon, episodes = self.costs.shape
        later = self.costs.sum(axis=0) - self.costs.cumsum(axis=0)
        repeats = episodes // len(self.gaps)
        if repeats > 1:
            grouped = later.reshape(horizon, -1, repeats)
            totals = np.einsum("tmr->tm", grouped)[..., None]
            later = (grouped - (totals - grouped) / (repeats - 1)).reshape(later.shape)
        return (self.direct + self.scores * later[..., None]) / episodes


_record, _arrive = TransitionTally.record, TransitionTally.arrive


def roll_out(
    layers: Layers,
    prior: DirichletPrior,
    draws: Draws,
    horizon: int,
    repeats: int,
    rng: np.random.Generator,
    seen: Singles | None = None,
    entropy: float = 0.0,
) -> EpisodeBatch:
    """Play `repeats` episodes in each MDP, with one pass through the network a time step.

    Args:
        prior: Gives the start, the discount, and whether rewards are known.
        seen: `[t, episode, feature]`, to be filled with the network's inputs.
        entropy: The weight of an entropy bonus in the slopes. It leaves the regrets as they are.
    """
    episodes, coins = len(draws.transitions) * repeats, prior.reward_betas is not None
    tally = TransitionTally.of(prior.states, prior.actions, horizon, coins, episodes)
    states = rng.choice(prior.states, episodes, p=prior.start)
    tally.features[range(episodes), states] = 1
    model = draws.transitions, draws.rewards
    rollouts = EpisodeBatch(
        *model,
        optimal_gaps(*model, prior.discount, horizon),
        prior.discount,
        coins,
        entropy,
        kernel_stream(rng),
        tally,
        states,
        np.empty((horizon, episodes)),
        np.empty((horizon, episodes, prior.actions)),
        np.empty((horizon, episodes, prior.actions)),
    )
    advance = Bound(rollouts, "advance")
    for t in range(horizon):
        if seen is not None:
            seen[t] = tally.features
        advance.call(t, logits(layers, tally.features))
    return rollouts


def thinned(slopes: Floats, share: float, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """Keep about `share` of the rows of `slopes` at most, reweighted so that no sum is biased.

    A row's chance grows with its size. Most steps of a trained policy have nearly no gradient.
    """
    if share == 1:
        return np.arange(len(slopes)), slopes
    sizes = np.sqrt(np.einsum("ra,ra->r", slopes, slopes))
    chances = np.minimum(sizes * (share / (sizes.mean() or 1)), 1)
    kept = np.flatnonzero(rng.random(len(slopes)) < chances)
    return kept, slopes[kept] / chances[kept, None]


@kernel
def optimal_gaps(transitions: Floats, rewards: Floats, discount: float, horizon: int) -> Floats:
    """`[m, t, s, a]`, Δₜ(s, a) in a batch of dense MDPs, by backward induction."""
    members, states, actions = rewards.shape
    gaps = np.empty((members, horizon, states, actions))
    values, spare = np.empty(states), np.empty(states)
    for member in range(members):
        values.fill(0)
        for t in range(horizon - 1, -1, -1):
            for state in range(states):
                best = -math.inf
                for action in range(actions):
                    future = 0.0
                    for reached in range(states):
                        future += transitions[member, state, action, reached] * values[reached]
                    q = rewards[member, state, action] + discount * future
                    gaps[member, t, state, action], best = q, max(best, q)
                for action in range(actions):
                    gaps[member, t, state, action] = best - gaps[member, t, state, action]
                spare[state] = best
            for state in range(states):
                values[state] = spare[state]
    return gaps


@lean_kernel
def _softmax(outputs: Singles, chances: Floats) -> None:
    top, total = outputs[0], 0.0
    for action in range(1, len(chances)):
        top = max(top, outputs[action])
    for action in range(len(chances)):
        chances[action] = math.exp(outputs[action] - top)
        total += chances[action]
    for action in range(len(chances)):
        chances[action] /= total
