"""What the compiled loop lets through: each limit's `allows(value)` is one quick test.

A value of the wrong type altogether, such as a float for an index, does not compile.
"""

import math
from typing import Any, NamedTuple, Protocol

from numba import types
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import overload

from counterplay.kernels.arrays import Floats
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.methods import LEAN

LARGEST = 1e100


class Limit(Protocol):
    """A set of actions, or of feedback."""

    def allows(self, value: Any, /) -> bool:
        """Whether the value is in it."""


class Index(NamedTuple):
    """An integer from 0 to `size` − 1."""

    size: int

    @lean_kernel
    def allows(self, value: int) -> bool:
        """Only an integer has bits to shift."""
        return 0 <= value >> 0 < self.size


class Indices(NamedTuple):
    """A tuple of integers, each below its own size."""

    sizes: tuple[int, ...]

    @lean_kernel
    def allows(self, values: tuple[int, ...]) -> bool:
        """Only a tuple can be joined to one."""
        if len(values + ()) != len(self.sizes):  # noqa: RUF005
            return False
        inside = True
        for place in range(len(values)):
            inside &= 0 <= values[place] >> 0 < self.sizes[place]
        return inside


class Point(NamedTuple):
    """A tuple of one array, of `size` numbers up to `LARGEST` in size."""

    size: int

    @lean_kernel
    def allows(self, point: tuple[Floats]) -> bool:
        """Whether it is one."""
        finite = len(point[0]) == self.size
        for place in range(len(point[0])):
            finite &= abs(point[0][place]) <= LARGEST
        return finite


class Interval(NamedTuple):
    """A finite number from `low` to `high`."""

    low: float
    high: float

    @lean_kernel
    def allows(self, value: float) -> bool:
        """Whether it is one."""
        return self.low <= value <= self.high and math.isfinite(value)


def with_entry(values: tuple[int, ...], place: int, value: int) -> tuple[int, ...]:
    """The tuple with one entry replaced. This is how a kernel builds `Indices` of any length."""
    return (*values[:place], value, *values[place + 1 :])


@overload(with_entry, jit_options=LEAN)
def _typed_with_entry(values, place, value):  # type: ignore[no-untyped-def]
    return lambda values, place, value: tuple_setitem(values, place, value)


def of_one_type(action: Any) -> Any:
    """The action. In a kernel a pair of integers gets one type, so that it can be indexed."""
    return action


@overload(of_one_type, jit_options=LEAN)
def _typed_of_one_type(action):  # type: ignore[no-untyped-def]
    is_pair = isinstance(action, types.Tuple) and len(action) == 2
    if is_pair and all(isinstance(entry, types.Integer) for entry in action):
        return lambda action: (types.int64(action[0]), types.int64(action[1]))
    return lambda action: action
