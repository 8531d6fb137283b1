"""The data that an object holds, in a form in which a copy equals its original."""

import gc
import numbers
import types
from collections.abc import Iterable, Iterator

import numpy as np

# A text, or the bytes of numbers. Those are flat and in single precision, so that a list, a
# reshaped array and a cast one give the same value.
Value = bytes | str


def reachable(roots: Iterable[object]) -> Iterator[object]:
    """The data that objects hold, without following classes, modules, kernels or globals."""
    pending, seen = list(roots), {}
    while pending:
        held = pending.pop()
        try:
            is_code = _is_code(held)
        except ReferenceError:  # a weak proxy, whose object is gone
            continue
        if id(held) not in seen and not is_code:
            seen[id(held)] = held
            yield held
            if isinstance(held, types.FunctionType):
                pending += [held.__closure__, held.__defaults__, held.__kwdefaults__]
            elif isinstance(held, np.ndarray):
                pending += [held.base, *(held.flat if held.dtype == object else ())]
            else:
                pending += gc.get_referents(held)


def value_of(data: object) -> Value | None:
    """The value of a text, a number, or an array, list, tuple or dict of numbers. Else None."""
    if isinstance(data, str):
        return data
    if isinstance(data, dict):
        data = list(data.values())
    if not _is_numeric(data):
        return None
    try:
        with np.errstate(over="ignore"):
            return np.asarray(data, np.float32).tobytes()
    except (ValueError, OverflowError):  # rows of unequal lengths, or a huge integer
        return None


def values_in(*roots: object) -> frozenset[Value]:
    """The values of all that is reachable from these objects."""
    return frozenset(filter(None, map(value_of, reachable(roots))))


def entries(*values: Value) -> np.ndarray:
    """The distinct finite numbers in these values."""
    found = np.frombuffer(b"".join(each for each in values if isinstance(each, bytes)), np.float32)
    return np.unique(found[np.isfinite(found)])


def _is_code(held: object) -> bool:
    if isinstance(held, dict):
        return "__builtins__" in held  # a module's globals
    # A compiled function leads to numba's registries, and so to every kernel in the process.
    packages = {str(kind.__module__).partition(".")[0] for kind in type(held).__mro__}
    return isinstance(held, type | types.ModuleType) or bool(packages & {"numba", "_dynfunc"})


def _is_numeric(data: object, depth: int = 8) -> bool:
    if isinstance(data, list | tuple):
        return depth > 0 and all(_is_numeric(part, depth - 1) for part in data)
    if isinstance(data, np.ndarray | np.generic):
        return data.dtype.kind in "biuf"
    return isinstance(data, numbers.Real)
