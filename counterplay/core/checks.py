"""Validation at the boundary. Each check returns a clean value or raises a one-line ValueError."""

import difflib
import functools
import inspect
import math
import numbers
import operator
import reprlib
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import SupportsIndex, TypeGuard

import numpy as np
from numpy.typing import NDArray

from counterplay.kernels.arrays import Floats, Integers

# How far from 1 a distribution may sum before it is refused. Single precision passes.
SUM_TOLERANCE = 1e-6

MAX_BYTES = 2_500_000_000  # that one call may ask for
MAX_OPERATIONS = 10**11  # of one call that takes no budget: a few minutes


def shown(value: object) -> str:
    """A short one-line form of a value, for a message."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size <= 100):
        value = value.tolist()
    short = reprlib.Repr()
    short.maxstring = short.maxother = 80
    return " ".join(short.repr(value).split())


def integer(name: str, value: object, low: int = 0, high: float = math.inf) -> int:
    """A whole number from `low` to `high`. `1e6` counts as one; `True` does not."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not (_is_real(value) and low <= value <= high and value % 1 == 0):
        bounds = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be a whole number {bounds}, got {shown(value)}")
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not (_is_real(value) and low <= value <= high and math.isfinite(value)):
        raise ValueError(f"{name} must be a finite number{_range(low, high)}, got {shown(value)}")
    return float(value)


def positive(name: str, value: object) -> float:
    """A finite number above zero."""
    if (checked := number(name, value)) <= 0:
        raise ValueError(f"{name} must be above 0, got {shown(value)}")
    return checked


def at_most(quantity: str, count: int, limit: int, /, **arguments: object) -> None:
    """Refuse a job before it starts, if the `arguments` make its `count` pass the `limit`."""
    if count > limit:
        given = ", ".join(f"{name}={shown(value)}" for name, value in arguments.items())
        got = f"{given}, and so {count:,}" if given else f"{count:,}"
        raise ValueError(f"{quantity} may be {limit:,} at most, got {got}")


def level(value: object) -> float:
    """The level of an interval or a test."""
    if not 0 < (found := number("level", value, 0, 1)) < 1:
        raise ValueError(f"level must be above 0 and below 1, such as 0.95, got {shown(value)}")
    return found


def flag(name: str, value: object) -> bool:
    """True or False, and nothing that merely counts as one."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {shown(value)}")
    return bool(value)


def discount(value: object, high: float = 1.0) -> float:
    """A discount factor for an infinite horizon, up to the `high` that its use can bear."""
    if not 0 <= (checked := number("discount", value)) < 1:
        raise ValueError(f"discount must be at least 0 and below 1, got {shown(value)}")
    if checked > high:
        raise ValueError(f"discount may be {high} at most, got {shown(value)}")
    return checked


def index(name: str, value: object, size: int) -> int:
    """An index below `size`: the quick check for an action, made on every step."""
    try:
        position = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        position = -1
    if not 0 <= position < size:
        raise ValueError(f"{name} must be an integer from 0 to {size - 1}, got {shown(value)}")
    return position


def indices(name: str, value: object, size: int, length: int | None = None) -> Integers:
    """A fresh vector of indices below `size`."""
    values = array(name, value, (length,))
    _refuse_any(name, values, values % 1 != 0, "must hold integers")
    _refuse_any(name, values, (values < 0) | (values >= size), f"must be from 0 to {size - 1}")
    return values.astype(np.int64)


def array(
    name: str,
    value: object,
    shape: tuple[int | None, ...] | None = None,
    low: float = -math.inf,
    high: float = math.inf,
) -> Floats:
    """A fresh array of finite numbers in a range. None in `shape` stands for any length."""
    if isinstance(value, np.ndarray):  # a view may be far larger than the memory it takes
        at_most(f"the bytes of {name}", 8 * value.size, MAX_BYTES, shape=value.shape)
    try:
        if np.iscomplexobj(value) or value is None:  # type: ignore[arg-type]
            raise TypeError
        values = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be a rectangular array of numbers, got {shown(value)}"
        ) from None
    if shape is not None and (
        values.ndim != len(shape)
        or any(size not in (None, found) for size, found in zip(shape, values.shape, strict=True))
    ):
        wanted = str(shape).replace("None", "any")
        raise ValueError(f"{name} must have shape {wanted}, got {values.shape}")
    _refuse_any(name, values, ~np.isfinite(values), "must be finite")
    _refuse_any(name, values, (values < low) | (values > high), f"must be{_range(low, high)}")
    return values


def distributions(name: str, value: object, shape: tuple[int | None, ...] | None = None) -> Floats:
    """A fresh array whose last axis holds distributions, rescaled to sum to 1 exactly."""
    values = array(name, value, shape, low=0)
    sums = values.sum(axis=-1, keepdims=True)
    if (wrong := np.argwhere(abs(sums - 1) > SUM_TOLERANCE)).size:
        where = tuple(wrong[0])
        raise ValueError(f"{entry(name, where[:-1])} must sum to 1, got {sums[where]:.9g}")
    return values / sums


def matching(name: str, value: object, found: int | tuple[int, ...], owner: str) -> None:
    """Refuse a size, if it is given, that is not the one `found` in the user's `owner`."""
    if value is not None and array(name, value).tolist() != np.array(found).tolist():
        raise ValueError(f"{name}={shown(value)} does not match the {found} of {owner}")


def together(owner: str, **parts: object) -> bool:
    """Whether the parts are given, which they must be all or none."""
    missing = [name for name, part in parts.items() if part is None]
    if 0 < len(missing) < len(parts):
        raise ValueError(f"{owner} needs {' and '.join(parts)}, got {missing[0]}=None")
    return not missing


def entry(name: str, position: Collection[SupportsIndex]) -> str:
    """Spell one entry of an array: `name[1, 2]`."""
    return f"{name}[{', '.join(map(str, position))}]" if len(position) else name


def choice(name: str, value: object, options: Iterable[str]) -> str:
    """One of the given strings."""
    options = list(options)
    if not (isinstance(value, str) and value in options):
        raise unknown(name, value, options)
    return value


def unknown(kind: str, value: object, known: Iterable[str]) -> ValueError:
    """The error for a name that is not known, with the nearest names that are."""
    by_case = {name.lower(): name for name in known}
    near = difflib.get_close_matches(str(value).lower(), by_case) if len(by_case) > 4 else []
    if near:
        advice = f"did you mean {' or '.join(repr(by_case[name]) for name in near)}?"
    elif by_case:
        advice = f"choose from {', '.join(map(repr, by_case.values()))}"
    else:
        advice = "there are none"
    return ValueError(f"unknown {kind} {shown(value)}; {advice}")


_known_signature = functools.lru_cache(inspect.signature)  # a market builds an agent in every epoch


def _signature(function: Callable[..., object]) -> inspect.Signature:
    return (_known_signature if isinstance(function, Hashable) else inspect.signature)(function)


def keywords(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    """The keyword-only parameters of a function: its options."""
    parameters = _signature(function).parameters
    return {name: each for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY}


def named_parameters(method: Callable[..., object]) -> dict[str, inspect.Parameter]:
    """The keyword-only parameters of a method, and the others that have a default."""
    parameters = _signature(method).parameters
    optional = {name: each for name, each in parameters.items() if each.default is not each.empty}
    return keywords(method) | optional


def options(
    owner: str, given: Iterable[str], factory: Callable[..., object], positional: int = 2
) -> None:
    """Refuse any option that `factory` does not take after its first `positional` parameters."""
    parameters = list(_signature(factory).parameters.values())
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        known = [
            parameter.name
            for place, parameter in enumerate(parameters)
            if parameter.kind is parameter.KEYWORD_ONLY or place >= positional
        ]
        arguments(owner, given, known)


def arguments(owner: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse any argument that `owner` does not take."""
    for name in given:
        if name not in known:
            raise unknown(f"{owner} argument", name, known)


class UnknownArgumentError(ValueError, TypeError):
    """An argument that an environment does not take.

    Libraries that try an argument and then do without it, as TorchRL does `frameskip`, look for
    Python's own `TypeError` and its words.
    """

    def __init__(self, message: str) -> None:
        # `gymnasium.make` raises a TypeError again, with every argument's value appended.
        super().__init__(message.partition(" was raised from the environment creator")[0])


def environment_arguments(owner: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse any argument that an environment does not take."""
    for name in given:
        if name not in known:
            error = unknown(f"{owner} argument", name, known)
            raise UnknownArgumentError(f"{error} (unexpected keyword argument {name!r})")


def _is_real(value: object) -> TypeGuard[float]:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _range(low: float, high: float) -> str:
    if high == math.inf:
        return "" if low == -math.inf else f" at least {low:g}"
    return f" from {low:g} to {high:g}"


def _refuse_any(name: str, values: Floats, wrong: NDArray[np.bool_], rule: str) -> None:
    if wrong.any():
        where = tuple(np.argwhere(wrong)[0])
        raise ValueError(f"{entry(name, where)} {rule}, got {values[where]:g}")
