"""Simulated logs of votes, and voters for an arena."""

import numpy as np
import pandas as pd

import counterplay
from counterplay.core import DuelProblem, bradley_terry
from counterplay.registry import agents_for


def table(left, right, won):
    winners = np.where(won, "left", "right")
    return pd.DataFrame({"left": left, "right": right, "winner": winners, "time": range(len(won))})


def uniform_log(matrix, rows, rng, ties=0.0):
    """Ties take the same chance from either side, as far as the weaker has it."""
    left = rng.integers(len(matrix), size=rows)
    right = (left + rng.integers(1, len(matrix), size=rows)) % len(matrix)
    chances, draws = matrix[left, right], rng.random(rows)
    log = table(left, right, draws < chances)
    log.loc[abs(draws - chances) < ties * np.minimum(chances, 1 - chances), "winner"] = "tie"
    return log


def adaptive_log(matrix, rows, rng, name="rucb"):
    """The pairs are an agent's."""
    agent, duels = agents_for("duel")[name].load()(DuelProblem(len(matrix), horizon=rows), 0), []
    for draw in rng.random(rows):
        pair = agent.act().tolist()
        duels.append((*pair, draw < matrix[tuple(pair)]))
        agent.observe(pair, None, duels[-1][-1])
    return table(*np.array(duels).T)


def reversal_log(arms, others, rng):
    """Arm 0 beats arm 1 with chance 0.65 in 500 duels, and then with 0.35 in 500.

    Both beat the other arms, whose `others` duels on each side are spread unevenly over the pairs.
    """
    matrix, parts = bradley_terry(np.append([0, 0], np.linspace(-0.7, -2, arms - 2))), []
    pairs = np.transpose(np.triu_indices(arms, 1))[1:]
    for chance in 0.65, 0.35:
        matrix[0, 1] = chance
        rest = (
            rng.choice(pairs, others, p=rng.dirichlet([0.5] * len(pairs))) if others else pairs[:0]
        )
        left, right = rng.permutation(np.vstack([[[0, 1]] * 500, rest])).T
        parts.append(table(left, right, rng.random(len(left)) < matrix[left, right]))
    log = pd.concat(parts, ignore_index=True)
    return log.assign(time=log.index)


def answers(arena, matrix, batch, rng):
    """Ask for a batch, answer it in any order, and yield its pairs, for ever. Names are numbers."""
    while True:
        pairs = rng.permutation(np.array(arena.ask(batch), int))
        for a, b in pairs:
            arena.tell(str(a), str(b), str(a if rng.random() < matrix[a, b] else b))
        yield pairs


def arena_regret(matrix, duels, batch, seed, **options):
    arena = counterplay.Arena(map(str, range(len(matrix))), seed=seed, **options)
    batches = answers(arena, matrix, batch, np.random.default_rng(seed))
    gaps = matrix[matrix.min(axis=1).argmax()] - 0.5
    return sum(gaps[next(batches)].sum() / 2 for _ in range(duels // batch))
