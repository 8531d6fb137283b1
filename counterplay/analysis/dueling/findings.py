"""What `rank` finds."""

from dataclasses import dataclass

import pandas as pd

from counterplay.core.dueling.preferences import Preferences


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """What comparisons say of the arms' order.

    Attributes:
        table: A row an arm, best first: `name`; `score`, its Bradley-Terry log-strength, and the
            interval from `low` to `high`; the ranks from `rank_low` to `rank_high` that it may
            have; its `comparisons`; `copeland`, the number of others that it beats; `borda`, its
            chance against a random other; and `von_neumann`, its share of a mixture that no arm
            beats. If some arms never met the rest there is also a `group`, by which it is sorted.
        winner: The arm that is surely the best, or None.
        preferences: In the table's order. Pairs that never met have the scores' prediction.
        cycles: Arms of which each significantly beats the next, and the last the first.
        groups: The sets of arms that comparisons link, from the largest down.
        warnings: Where the table may mislead.
    """

    table: pd.DataFrame
    winner: str | None
    level: float
    preferences: Preferences
    cycles: list[list[str]]
    groups: list[list[str]]
    warnings: list[str]

    def __repr__(self) -> str:
        return f"Ranking(arms={len(self.table)}, winner={self.winner!r})"
