"""What `counterplay inspect` says of a file of preferences."""

from collections.abc import Iterable

import numpy as np

from counterplay.core.dueling import winners
from counterplay.core.dueling.preferences import Preferences


def findings(preferences: Preferences, unseen: str) -> list[tuple[str, ...]]:
    """The size, the coverage, the four winners and transitivity, as rows of two cells."""
    matrix, names = preferences.matrix, preferences.names

    def named(arms: Iterable[int]) -> str:
        return ", ".join(names[arm] for arm in arms)

    def holds(test: bool) -> str:
        return "yes" if test else "no"

    condorcet, mixture = winners.condorcet_winner(matrix), winners.von_neumann_winner(matrix)
    support = sorted(np.flatnonzero(mixture > 1e-9), key=lambda arm: -mixture[arm])
    return [
        ("Arms", str(len(names))),
        *_coverage(preferences, unseen),
        ("Condorcet winner", "none" if condorcet is None else names[condorcet]),
        ("Copeland winner", named(winners.copeland_winners(matrix))),
        ("Borda winner", named(winners.borda_winners(matrix))),
        ("Von Neumann winner", ", ".join(f"{names[arm]} ({mixture[arm]:.3g})" for arm in support)),
        ("Transitive", holds(winners.is_transitive(matrix))),
        ("Strong stochastic transitivity (SST)", holds(winners.satisfies_sst(matrix))),
        ("Stochastic triangle inequality (STI)", holds(winners.satisfies_sti(matrix))),
    ]


def standings(preferences: Preferences) -> list[tuple[str, ...]]:
    """A row an arm, best first, below a header."""
    beaten = winners.copeland_scores(preferences.matrix) * (len(preferences.names) - 1)
    borda = winners.borda_scores(preferences.matrix)
    rows = [
        (str(arm), preferences.names[arm], f"{beaten[arm]:.0f}", f"{borda[arm]:.3f}")
        for arm in np.lexsort((-borda, -beaten))
    ]
    return [("Arm", "Name", "Beats", "Borda score"), *rows]


def _coverage(preferences: Preferences, unseen: str) -> list[tuple[str, ...]]:
    counts = preferences.counts[np.triu_indices(len(preferences.names), 1)]
    if not counts.any():
        return [("Coverage", "the file gives no counts of comparisons")]
    missing = int((counts == 0).sum())
    rows: list[tuple[str, ...]] = [
        (
            "Comparisons",
            f"{counts.sum():,.0f}; a pair has {counts.min():,.0f} to {counts.max():,.0f}",
        ),
        ("Coverage", f"{len(counts) - missing:,} of {len(counts):,} pairs"),
    ]
    if missing:
        rows.append(("Pairs never compared", f"{missing:,}, filled in below by unseen={unseen}"))
    return rows
