"""The solved levels of a level set, kept so that each is solved once."""

import math

import numpy as np

from counterplay.core.checks import Integers
from counterplay.core.cooperative.assistance.deck import Tables
from counterplay.envs.cooperative.assistance.sources import LevelSource
from counterplay.kernels.compiling import kernel

MAX_BYTES = 700_000_000  # 111,000 levels of the default size, at 6,272 bytes each


class SolvedLevels:
    """The tables of the levels met so far, one after another in a single array.

    Once `MAX_BYTES` are full, further levels are solved at each visit. A set with more levels than
    could fit is not kept at all. A copy or a pickle starts empty.
    """

    def __init__(self, source: LevelSource) -> None:
        self.source = source
        orders, *table = source.dealer.shape
        room, count = MAX_BYTES // (4 * math.prod(table)), getattr(source.levels, "count", 0)
        count *= count <= room
        # The system gives memory only to the rows that have been written.
        self._pool = np.empty((min(count * orders, room), *table), np.int32)
        self._entries = np.empty((count, 3), np.int64)  # the word, and the span of rows in the pool
        self._places: dict[int, int] = {}  # the entry of each seed
        self._rows = 0

    def load(self, seeds: list[int], tables: Tables, copies: Integers) -> Integers:
        """Write the level of each seed into `tables[copy]`, and return the levels' words."""
        places = np.array([self._places.get(seed, -1) for seed in seeds])
        words = np.empty(len(seeds), np.int64)
        if _copy_kept(self._pool, self._entries, places, tables, copies, words):
            for missing in np.flatnonzero(places < 0).tolist():
                word = words[missing] = self.source.level(seeds[missing]).word
                self.load_one(seeds[missing], word, tables[copies[missing]])
        return words

    def load_one(self, seed: int, word: int, tables: Tables) -> None:
        """Write the level that has this seed and word into `tables`."""
        if (place := self._places.get(seed)) is not None:
            _, first, last = self._entries[place].tolist()
            tables[: last - first] = self._pool[first:last]
            return
        count, first, place = self.source.dealer.solve(word, tables), self._rows, len(self._places)
        if place < len(self._entries) and first + count <= len(self._pool):
            self._pool[first : first + count] = tables[:count]
            self._entries[place] = word, first, first + count
            self._places[seed], self._rows = place, first + count

    def __reduce__(self) -> tuple[object, ...]:
        return SolvedLevels, (self.source,)


@kernel
def _copy_kept(
    pool: Tables, entries: Integers, places: Integers, tables: Tables, copies: Integers,
    words: Integers,
) -> int:  # fmt: skip
    """Copy the tables and the word of each level that has a place. Return how many have none."""
    missing = 0
    for number, place in enumerate(places):
        if place < 0:
            missing += 1
            continue
        words[number] = entries[place, 0]
        kept = pool[entries[place, 1] : entries[place, 2]].reshape(-1)
        own = tables[copies[number]].reshape(-1)
        for entry in range(len(kept)):
            own[entry] = kept[entry]
    return missing
