"""One round of each bandit, as a kernel for both loops."""

import math
from typing import NamedTuple

import numpy as np

from counterplay.core.bandits.domains import dot, project
from counterplay.core.bandits.instances import Adversary, Arms, LinearUtilities
from counterplay.core.bandits.normal_form import NormalForm
from counterplay.core.checks import Floats, Integers
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, argmax, normal, uniform

RULES = ("punish-last", "punish-frequent")
_LAST = 1


class StochasticArms(NamedTuple):
    """Bernoulli or Gaussian arms."""

    means: Floats
    gaps: Floats
    noise: float  # 0 for Bernoulli arms
    pulls: Floats
    sums: Floats
    rng: KernelStream

    @classmethod
    def of(cls, arms: Arms, rng: KernelStream) -> "StochasticArms":
        """Before the first pull."""
        means = arms.means.copy()
        pulls, sums = np.zeros(len(means)), np.zeros(len(means))
        return cls(means, means.max() - means, arms.noise or 0.0, pulls, sums, rng)

    @lean_kernel
    def step(self, t: int, arm: int) -> tuple[float, float]:
        """Return the reward, and the arm's gap."""
        if self.noise:
            reward = self.means[arm] + self.noise * normal(self.rng)
        else:
            reward = 1.0 if uniform(self.rng) < self.means[arm] else 0.0
        self.pulls[arm] += 1
        self.sums[arm] += reward
        return reward, self.gaps[arm]

    @lean_kernel
    def score(self, arm: int) -> float:
        """The arm's gap."""
        return self.gaps[arm]


class ChosenRewards(NamedTuple):
    """Arms whose rewards are all fixed before the learner's choice is looked at."""

    rewards: Floats  # [phase, arm]; an adaptive adversary rewrites its one row
    ends: Integers  # [phase], the first round after it
    coins: bool
    rule: int  # 0, or one more than its place in RULES
    phase: Integers  # [1], the present phase
    latest: Integers  # [1], the arm pulled last
    pulls: Floats  # [arm]
    totals: Floats  # [arm], what it would have paid so far
    ledger: Floats  # [2], what the learner was paid, and the largest total
    rng: KernelStream
    paid: Floats  # [arm], in the latest round

    @classmethod
    def of(cls, adversary: Adversary, rng: KernelStream) -> "ChosenRewards":
        """Start at round 0."""
        arms, rule = adversary.rewards.shape[1], adversary.rule
        return cls(
            rewards=adversary.rewards.copy(),
            ends=adversary.ends.copy(),
            coins=adversary.coins,
            rule=RULES.index(rule) + 1 if isinstance(rule, str) else 0,
            phase=np.zeros(1, np.int64),
            latest=np.zeros(1, np.int64),
            pulls=np.zeros(arms),
            totals=np.zeros(arms),
            ledger=np.zeros(2),
            rng=rng,
            paid=np.zeros(arms),
        )

    @lean_kernel
    def step(self, t: int, arm: int) -> tuple[float, float]:
        """Return the reward, and the rise in the regret against the best arm in hindsight."""
        while t >= self.ends[self.phase[0]]:
            self.phase[0] += 1
        row = self.rewards[self.phase[0]]
        if self.rule and t:
            row[:] = 1
            row[self.latest[0] if self.rule == _LAST else argmax(self.rng, self.pulls)] = 0
        reward, best = 0.0, -math.inf
        for other in range(len(row)):
            paid = row[other]
            if self.coins:
                paid = 1.0 if uniform(self.rng) < paid else 0.0
            reward = paid if other == arm else reward
            self.totals[other] += paid
            self.paid[other] = paid
            best = max(best, self.totals[other])
        regret = best - self.ledger[1] - reward
        self.ledger[0], self.ledger[1] = self.ledger[0] + reward, best
        self.latest[0] = arm
        self.pulls[arm] += 1
        return reward, regret

    @lean_kernel
    def score(self, arm: int) -> float:
        """How much less an arm was worth in the latest round than that round's best."""
        row, best = self.rewards[self.phase[0]], -math.inf
        for other in range(len(row)):
            best = max(best, row[other])
        return best - row[arm]


class LinearPayoffs(NamedTuple):
    """Linear utilities on a convex domain. The action is a tuple of one array."""

    utilities: Floats  # [t, i], or one row for all rounds
    low: float
    high: float
    noise: float
    normals: Floats
    offsets: Floats
    centre: Floats
    vertices: Floats
    duals: Floats  # scratch
    point: Floats  # [i], the latest action, projected
    totals: Floats  # [i], Σ g
    best: Floats  # [1], what the best point in hindsight would have been paid
    rng: KernelStream

    @classmethod
    def of(cls, instance: LinearUtilities, noise: float, rng: KernelStream) -> "LinearPayoffs":
        """Start at round 0."""
        domain = instance.domain
        return cls(
            utilities=instance.utilities.copy(),
            low=instance.reward_range[0],
            high=instance.reward_range[1],
            noise=noise,
            normals=domain.normals.copy(),
            offsets=domain.offsets.copy(),
            centre=domain.centre.copy(),
            vertices=domain.vertices.copy(),
            duals=np.zeros(len(domain.offsets)),
            point=domain.centre.copy(),
            totals=np.zeros(domain.dimension),
            best=np.zeros(1),
            rng=rng,
        )

    @lean_kernel
    def step(self, t: int, action: tuple[Floats]) -> tuple[float, float]:
        """Return the reward, and the rise in the regret against the best point in hindsight."""
        gradient = self.utilities[min(t, len(self.utilities) - 1)]
        for i in range(len(gradient)):
            self.point[i] = action[0][i]
            self.totals[i] += gradient[i]
        project(self.point, self.normals, self.offsets, self.centre, self.duals)
        utility = min(max(dot(gradient, self.point), self.low), self.high)  # against rounding
        best = _support(self.vertices, self.totals)
        regret, self.best[0] = best - self.best[0] - utility, best
        return utility + self.noise * (2 * uniform(self.rng) - 1), regret

    @lean_kernel
    def score(self, played: int, point: Floats) -> float:
        """How much less a point was worth in the latest round than the best. It is projected."""
        gradient = self.utilities[min(max(played, 1), len(self.utilities)) - 1]
        project(point, self.normals, self.offsets, self.centre, self.duals)
        return _support(self.vertices, gradient) - dot(gradient, point)


@lean_kernel
def _support(vertices: Floats, gradient: Floats) -> float:
    """The most that a gradient pays on a polytope or, without vertices, on the unit ball."""
    best = -math.inf if len(vertices) else math.sqrt(dot(gradient, gradient))
    for vertex in range(len(vertices)):
        best = max(best, dot(gradient, vertices[vertex]))
    return best


class RepeatedGame(NamedTuple):
    """A normal-form game, played again and again. Joint actions are numbered as in a C array."""

    payoffs: Floats  # [player, joint action]
    actions: Integers  # [player], how many it has
    strides: Integers  # [player]
    counts: Floats  # [joint action], how often it was played
    gains: Floats  # [player, action], what always playing it would have gained so far
    regrets: Floats  # [player], the largest of those gains
    latest: Floats  # [player], the latest payoffs
    instead: Floats  # [player, action], what each would have paid then

    @classmethod
    def of(cls, game: NormalForm) -> "RepeatedGame":
        """Before the first round."""
        players = len(game.actions)
        return cls(
            payoffs=game.payoffs.reshape(players, -1).copy(),
            actions=np.array(game.actions),
            strides=np.array(game.payoffs[0].strides) // game.payoffs.itemsize,
            counts=np.zeros(game.payoffs[0].size),
            gains=np.zeros((players, max(game.actions))),
            regrets=np.zeros(players),
            latest=np.zeros(players),
            instead=np.zeros((players, max(game.actions))),
        )

    @lean_kernel
    def step(self, t: int, actions: tuple[int, ...]) -> tuple[tuple[Floats], float]:
        """Return a tuple of one array, the payoffs, and the rise in the sum of the regrets."""
        joint, rise = 0, 0.0
        for player in range(len(actions)):
            joint += actions[player] * self.strides[player]
        self.counts[joint] += 1
        for player in range(len(actions)):
            paid, stride, best = self.payoffs[player, joint], self.strides[player], -math.inf
            first = joint - actions[player] * stride
            for other in range(self.actions[player]):
                instead = self.payoffs[player, np.uintp(first + other * stride)]
                self.instead[player, other] = instead
                gain = self.gains[player, other] + (instead - paid)
                self.gains[player, other], best = gain, max(best, gain)
            rise += best - self.regrets[player]
            self.latest[player], self.regrets[player] = paid, best
        return (self.latest,), rise
