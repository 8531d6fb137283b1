"""Numbering the distinct cells of a long column, without making an object of each."""

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Integers
from counterplay.core.readers.frames import Column

_LONG_CELL = 256  # bytes
_SLOT_BITS = 15
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NO_TEXT = np.uint64(2**64 - 1)  # UTF-8 has no such bytes


class Coder:
    """Builds a column from one run of cells after another, each of fewer than `size` bytes.

    A log repeats a few names, so most cells are found in a cache of earlier ones.
    """

    def __init__(self, size: int) -> None:
        self.kind = np.dtype(f"S{size}" if size <= _LONG_CELL else object)
        self._numbers: dict[str | bytes, int] = {}
        self._codes = [np.zeros(0, np.int32)]
        self._cached = np.full((1 << _SLOT_BITS, self.kind.itemsize // 8), _NO_TEXT)
        self._cached_codes = np.zeros(1 << _SLOT_BITS, np.int32)

    def add(self, cells: np.ndarray) -> bool:
        """False if a cell was too long."""
        import pandas as pd

        if self.kind.hasobject:
            places, distinct = pd.factorize(cells)
            self._codes.append(self._number(distinct).take(places))
            return True
        slots = _slots(words := _words(cells))
        codes = self._cached_codes.take(slots, mode="clip")  # which is faster than checking
        differing = np.flatnonzero(self._cached.take(slots, axis=0, mode="clip") != words)
        if len(differing):
            missed = np.zeros(len(cells), bool)
            missed[differing // words.shape[1]] = True
            places, distinct = _factorised(cells[missed])
            if np.char.str_len(distinct).max() == self.kind.itemsize:
                return False
            codes[missed] = (numbers := self._number(distinct)).take(places)
            slots, first = np.unique(_slots(_words(distinct)), return_index=True)
            self._cached[slots], self._cached_codes[slots] = _words(distinct[first]), numbers[first]
        self._codes.append(codes)
        return True

    def column(self, name: str) -> Column:
        """All the cells so far."""
        texts = (text.decode() if isinstance(text, bytes) else text for text in self._numbers)
        tidied = [text.removeprefix("\ufeff").strip() for text in texts]
        return Column(name, np.concatenate(self._codes), tidied)

    def _number(self, distinct: np.ndarray) -> NDArray[np.int32]:
        known = self._numbers
        return np.array([known.setdefault(own, len(known)) for own in distinct.tolist()], np.int32)


def _words(cells: np.ndarray) -> NDArray[np.uint64]:
    """`[cell, word]`, of 64 bits each."""
    return np.ascontiguousarray(cells).view(np.uint64).reshape(len(cells), cells.itemsize // 8)


def _slots(words: NDArray[np.uint64]) -> Integers:
    """A hash that is quick, and whose collisions cost only time."""
    hashes = words[:, 0] * _MIXER
    for word in words.T[1:]:
        hashes += word
        hashes *= _MIXER
    hashes >>= 64 - _SLOT_BITS
    return hashes.view(np.int64)


def _factorised(cells: np.ndarray) -> tuple[Integers, np.ndarray]:
    """`pandas.factorize` for bytes, by a hash of their words that is then checked."""
    import pandas as pd

    hashes = (words := _words(cells))[:, 0]
    for word in words.T[1:]:
        hashes = (hashes ^ (hashes >> 29)) * _MIXER + word
    codes, distinct = pd.factorize(hashes, size_hint=256)
    rows = np.empty(len(distinct), np.intp)
    rows[codes] = np.arange(len(codes))
    if np.array_equal(words[rows].take(codes, axis=0), words):
        return codes, cells[rows]
    codes, distinct = pd.factorize(cells.astype(object))
    return codes, distinct.astype(cells.dtype)
