"""How many votes does an arena save over uniform pairs, on the preferences in a file?

    python examples/votes_saved.py votes.csv [SEEDS] [MOST_VOTES]

Simulated voters answer batches of 50. First they follow the file's win rates, and the count is of
the votes after which the arena's favourite stays a Copeland winner. Win rates often have no arm
that beats all others, so then they follow the Bradley-Terry fit, until the arena is confident.
"""

import sys

import numpy as np

import counterplay
from counterplay.core import bradley_terry, copeland_winners

BATCH = 50


def favourites(names, matrix, agent, seed, most):
    """The votes so far, and `best()`, after each batch."""
    arena, rng = counterplay.Arena(names, agent, seed), np.random.default_rng(seed)
    places = {name: place for place, name in enumerate(names)}
    for votes in range(BATCH, most + 1, BATCH):
        for a, b in arena.ask(BATCH):
            arena.tell(a, b, a if rng.random() < matrix[places[a], places[b]] else b)
        yield votes, arena.best()


def until_settled(names, matrix, agent, seed, most):
    right = {names[arm] for arm in copeland_winners(matrix)}
    history = favourites(names, matrix, agent, seed, most // 20)
    return max((votes for votes, best in history if best.name not in right), default=0) + BATCH


def until_confident(names, matrix, agent, seed, most):
    history = favourites(names, matrix, agent, seed, most)
    return next((votes for votes, best in history if best.confident), np.inf)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    seeds, most = map(int, [*sys.argv[2:], *(11, 2_000_000)[len(sys.argv) - 2 :]])
    found = counterplay.rank(sys.argv[1])
    names, fitted = found.preferences.names, bradley_terry(found.table["score"])
    for count, matrix in (until_settled, found.preferences.matrix), (until_confident, fitted):
        for agent in "tracking-dts", "dts", "random":
            votes = sorted(count(names, matrix, agent, seed, most) for seed in range(seeds))
            spread = f"{np.median(votes):,.0f} votes (from {votes[0]:,} to {votes[-1]:,})"
            print(f"{count.__name__.replace('_', ' ')}, {agent}: {spread}", flush=True)
