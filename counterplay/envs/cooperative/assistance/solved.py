"""The solved levels of a level set, kept so that each is solved once."""

import math

import numpy as np

from counterplay.core.checks import Integers
from counterplay.core.cooperative.assistance.deck import Tables
from counterplay.envs.cooperative.assistance.sources import LevelSource

MAX_BYTES = 700_000_000  # 111,000 levels of the default size, at 6,272 bytes each


class SolvedLevels:
    """The tables of the levels met so far, one after another in the array `pool`.

    Once `MAX_BYTES` are full, further levels are solved at each visit. A set with more levels than
    could fit is not kept at all. A copy or a pickle starts empty.
    """

    def __init__(self, source: LevelSource) -> None:
        self.source = source
        orders, *table = source.dealer.shape
        room, count = MAX_BYTES // (4 * math.prod(table)), getattr(source.level_set, "count", 0)
        count *= count <= room
        # The system gives memory only to the rows that have been written.
        self.pool = np.empty((min(count * orders, room), *table), np.int32)
        self._entries = np.empty((count, 3), np.int64)  # the word, and the span of rows in the pool
        self._places: dict[int, int] = {}  # the entry of each seed
        self._rows = 0

    def find(self, seeds: list[int], tables: Tables, copies: Integers) -> tuple[Integers, Integers]:
        """The word of each seed's level, and the row of `pool` at which its tables begin.

        A level that was not in the pool has the row −1, and is written into `tables[copy]`.
        """
        places = np.array([self._places.get(seed, -1) for seed in seeds], np.int64)
        words, rows, is_kept = np.empty_like(places), np.full_like(places, -1), places >= 0
        words[is_kept], rows[is_kept], _ = self._entries[places[is_kept]].T
        for missing in np.flatnonzero(~is_kept).tolist():
            word = words[missing] = self.source.instance_of_level(seeds[missing]).word
            self.load(seeds[missing], word, tables[copies[missing]])
        return words, rows

    def load(self, seed: int, word: int, tables: Tables) -> None:
        """Write the level that has this seed and word into `tables`."""
        if (place := self._places.get(seed)) is not None:
            _, first, last = self._entries[place].tolist()
            tables[: last - first] = self.pool[first:last]
            return
        count, first, place = self.source.dealer.solve(word, tables), self._rows, len(self._places)
        if place < len(self._entries) and first + count <= len(self.pool):
            self.pool[first : first + count] = tables[:count]
            self._entries[place] = word, first, first + count
            self._places[seed], self._rows = place, first + count

    def __reduce__(self) -> tuple[object, ...]:
        return SolvedLevels, (self.source,)
