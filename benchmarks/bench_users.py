"""A user's compiled agent against the same algorithm built in, and a game against a bandit."""

import math
from typing import NamedTuple

import numpy as np

import counterplay
from benchmarks.measuring import Row, cpu_seconds, duration
from counterplay.extend import BanditAgent, agent_stream, argmax, lean_kernel

SEEDS, HORIZON = 10, 10**6
PAYOFFS = np.random.default_rng(0).random((10, 10))


class Indices(NamedTuple):
    pulls: np.ndarray
    sums: np.ndarray
    means: np.ndarray
    widths: np.ndarray
    indices: np.ndarray
    rng: np.ndarray

    @lean_kernel
    def act(self, t):
        radius = math.sqrt(2.0 * math.log(t + 1))
        for arm in range(len(self.indices)):
            self.indices[arm] = self.means[arm] + radius * self.widths[arm]
        return argmax(self.rng, self.indices)

    @lean_kernel
    def observe(self, t, arm, reward):
        self.pulls[arm] += 1
        self.sums[arm] += reward
        inverse = 1 / self.pulls[arm]
        self.means[arm], self.widths[arm] = self.sums[arm] * inverse, math.sqrt(inverse)

    def arm_scores(self):
        return self.pulls


def users_ucb(problem, seed):
    pulls, sums, widths, indices = np.zeros((4, problem.arms))
    means = np.full(problem.arms, np.inf)
    return BanditAgent(problem, Indices(pulls, sums, means, widths, indices, agent_stream(seed)))


def measure():
    counterplay.register_agent("users-ucb", users_ucb, kind="bandit")

    def regrets(agent):
        return counterplay.evaluate("Bandit-v0", agent, SEEDS, {"horizon": HORIZON}).final["regret"]

    assert regrets("users-ucb").equals(regrets("ucb"))
    theirs, ours = cpu_seconds(lambda: regrets("users-ucb"), lambda: regrets("ucb"))
    detail = " against ".join(duration(each / SEEDS / HORIZON) for each in (theirs, ours))
    yield Row("Time of a user's compiled UCB, × `ucb`'s", theirs / ours, at_most=1.5, detail=detail)

    seats, long = {"player_*": "exp3"}, {"horizon": HORIZON}
    game, bandit = cpu_seconds(
        lambda: counterplay.evaluate_game(
            "MatrixGame-v0", seats, SEEDS, long | {"payoffs": PAYOFFS}
        ),
        lambda: counterplay.evaluate("Bandit-v0", "exp3", SEEDS, long | {"arms": len(PAYOFFS)}),
    )
    detail = " against ".join(duration(each / SEEDS / HORIZON) for each in (game, bandit))
    name = "A round of two `exp3` in a 10×10 `MatrixGame-v0`, × one in `Bandit-v0`"
    yield Row(name, game / bandit, at_most=3, detail=detail)
