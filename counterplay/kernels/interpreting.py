"""Kernels as plain Python, under `NUMBA_DISABLE_JIT=1`, so that a debugger can step through."""

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

INTERPRETED = bool(numba.config.DISABLE_JIT)

_inside_kernel = ContextVar("inside_kernel", default=False)


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """As in compiled code, overflow is silent, and a caller in Python gets Python's numbers."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if _inside_kernel.get():
            return function(*arguments, **keywords)
        token = _inside_kernel.set(True)
        try:
            with np.errstate(all="ignore"):
                return _boxed(function(*arguments, **keywords))
        finally:
            _inside_kernel.reset(token)

    return call


def generated(twin: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Numba's `intrinsic`, with a `twin` that does the same in Python."""
    return (lambda _: twin) if INTERPRETED else intrinsic


def _boxed(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_boxed, value))
    return value.item() if isinstance(value, np.generic) else value
