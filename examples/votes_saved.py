"""How many votes does an arena save over uniform pairs, on the preferences in a file?

    python examples/votes_saved.py votes.csv [SEEDS] [MOST_VOTES]

Simulated voters answer batches of 50, by the file's Bradley-Terry fit or by its raw win rates. The
counts are of the votes until the arena is confident, and until its favourite stays a Copeland
winner for the rest of a twentieth of MOST_VOTES. Raw rates often have no arm that beats all others.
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
    wrong = max((votes for votes, best in history if best.name not in right), default=0)
    return wrong + BATCH if wrong + BATCH <= most // 20 else np.inf


def until_confident(names, matrix, agent, seed, most):
    history = favourites(names, matrix, agent, seed, most)
    return next((votes for votes, best in history if best.confident), np.inf)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    seeds, most = map(int, [*sys.argv[2:], *(11, 2_000_000)[len(sys.argv) - 2 :]])
    found = counterplay.rank(sys.argv[1])
    names, fitted = found.preferences.names, bradley_terry(found.table["score"])
    for title, count, matrix in (
        ("Fitted, until confident", until_confident, fitted),
        ("Fitted, until settled", until_settled, fitted),
        ("Raw, until settled", until_settled, found.preferences.matrix),
    ):
        for agent in "tracking-dts", "dts", "random":
            votes = sorted(count(names, matrix, agent, seed, most) for seed in range(seeds))
            spread = f"{np.median(votes):,.0f} votes (from {votes[0]:,} to {votes[-1]:,})"
            print(f"{title}, {agent}: {spread}", flush=True)
