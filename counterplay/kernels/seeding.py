"""What `numpy.random.default_rng(seed)` first draws, for many seeds in one kernel.

NumPy takes some 20 µs to build each generator. It hashes the seed with a `SeedSequence`, and then
steps a PCG64 (O'Neill, 2014). Both are fixed by NumPy's promise of compatible streams.
"""

import numpy as np
from numpy.typing import NDArray

from counterplay.kernels.compiling import kernel, lean_kernel

Word = np.uint64
Wide = tuple[Word, Word]  # the high and the low word of 128 bits

_ONE, _HALF, _LOW = Word(1), Word(32), Word(0xFFFFFFFF)
_MIX_IN, _MIX_OUT = (Word(0x43B0D7E5), Word(0x931E8875)), (Word(0x8B51F9DD), Word(0x58F38DED))
_LEFT, _RIGHT = Word(0xCA01F9DD), Word(0x4973F715)
_MULTIPLIER = Word(2549297995355413924), Word(4865540595714422341)


@kernel
def first_words(seeds: NDArray[Word], out: NDArray[Word]) -> None:
    """Fill `out[n]` as `default_rng(seeds[n]).integers(2**64, dtype=np.uint64)` would."""
    pool, key = np.zeros(4, Word), np.zeros(4, Word)
    for n in range(len(seeds)):
        _hash_seed(seeds[n], pool, key)
        increment = (key[2] << _ONE) | (key[3] >> Word(63)), (key[3] << _ONE) | _ONE
        state = _advance(_add(increment, (key[0], key[1])), increment)
        for place in range(out.shape[1]):
            state = _advance(state, increment)
            folded, turn = state[0] ^ state[1], state[0] >> Word(58)
            out[n, place] = (folded >> turn) | (folded << ((Word(64) - turn) & Word(63)))


@lean_kernel
def _hash_seed(seed: Word, pool: NDArray[Word], key: NDArray[Word]) -> None:
    """Write `SeedSequence(seed).generate_state(4, np.uint64)` into `key`."""
    pool[0], pool[1], pool[2], pool[3] = seed & _LOW, seed >> _HALF, 0, 0
    constant = _MIX_IN[0]
    for place in range(4):
        pool[place], constant = _hashed(pool[place], constant, _MIX_IN[1])
    for source in range(4):
        for target in range(4):
            if source != target:
                value, constant = _hashed(pool[source], constant, _MIX_IN[1])
                mixed = (_LEFT * pool[target] - _RIGHT * value) & _LOW
                pool[target] = mixed ^ (mixed >> Word(16))
    constant = _MIX_OUT[0]
    for place in range(4):
        low, constant = _hashed(pool[2 * place % 4], constant, _MIX_OUT[1])
        high, constant = _hashed(pool[(2 * place + 1) % 4], constant, _MIX_OUT[1])
        key[place] = low | (high << _HALF)


@lean_kernel
def _hashed(value: Word, constant: Word, factor: Word) -> tuple[Word, Word]:
    following = (constant * factor) & _LOW
    value = ((value ^ constant) * following) & _LOW
    return value ^ (value >> Word(16)), following


@lean_kernel
def _add(first: Wide, second: Wide) -> Wide:
    low = first[1] + second[1]
    return first[0] + second[0] + Word(low < first[1]), low


@lean_kernel
def _advance(state: Wide, increment: Wide) -> Wide:
    """`state · _MULTIPLIER + increment`, in 128 bits."""
    a, b = state[1], _MULTIPLIER[1]
    cross = (a >> _HALF) * (b & _LOW) + (((a & _LOW) * (b & _LOW)) >> _HALF)
    other = (a & _LOW) * (b >> _HALF) + (cross & _LOW)
    carry = (a >> _HALF) * (b >> _HALF) + (cross >> _HALF) + (other >> _HALF)
    return _add((carry + state[0] * b + a * _MULTIPLIER[0], a * b), increment)
