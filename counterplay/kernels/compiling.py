"""The project's one way to compile a function, and to call it on a state."""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.core.errors import NumbaError
from numba.core.registry import CPUDispatcher

from counterplay.kernels.cache import KernelCache
from counterplay.kernels.errors import CompilationError
from counterplay.kernels.fingerprints import is_ours
from counterplay.kernels.interpreting import INTERPRETED, interpreted
from counterplay.kernels.methods import LEAN, expose, layout

Function = TypeVar("Function", bound=Callable[..., Any])

_entry_points: dict[object, Callable[..., Any]] = {}


class Kernel(CPUDispatcher):
    """A function that compiles on first use. Only this package's own are kept on disk.

    Other kernels call its `callee`, a twin without the code that takes arguments from Python.
    For a state, that code takes longer to compile than most methods do.
    """

    def __init__(
        self, function: Callable[..., Any], variables: dict[str, Any], options: dict[str, Any]
    ) -> None:
        super().__init__(function, variables, options)
        self._cache = KernelCache(self)
        if "." in function.__qualname__:
            expose(function.__name__)

    @functools.cached_property
    def callee(self) -> CPUDispatcher:
        """The same function, for kernels alone."""
        bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        twin = CPUDispatcher(self.py_func, self.locals, self.targetoptions | bare)
        twin._cache = KernelCache(twin)
        twin._cache.enabled = self._cache.enabled
        return twin

    @property
    def is_compiling(self) -> bool:
        """Numba asks this to find recursion."""
        return bool(super().is_compiling or self.callee.is_compiling)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba asks this to type a call from a kernel."""
        return self.callee.get_call_template(arguments, keywords)

    def get_overload(self, signature: Any) -> Any:
        """Numba asks this to link a call from a kernel."""
        return self.callee.get_overload(signature)

    def __reduce__(self) -> tuple[Any, ...]:
        if is_ours(self):  # by name, so that a worker finds its cached code
            return pkgutil.resolve_name, (f"{self.__module__}:{self.__qualname__}",)
        return super().__reduce__()


def compiled(function: Function, *, cache: bool = True, **options: Any) -> Function:
    """Compile `function` on first use, with numba's `options` and NumPy's division by zero."""
    if INTERPRETED:
        return interpreted(function)  # type: ignore[return-value]
    made = Kernel(function, {}, {"nopython": True, "error_model": "numpy", **options})
    made._cache.enabled = cache
    return made


def kernel(function: Function) -> Function:
    """Compile a function or a state's method. It checks no bounds: validate before calling it."""
    return compiled(function, _nrt=True, nogil=True)  # or else a lean caller's options would hold


def lean_kernel(function: Function) -> Function:
    """The same for a hot loop, where it is inlined. It may neither allocate nor return an array."""
    return compiled(function, **LEAN)


def loop_kernel(function: Function) -> Function:
    """A lean kernel that runs for long, and so lets other threads run meanwhile."""
    return compiled(function, **LEAN, nogil=True, no_cfunc_wrapper=True)


def is_kernel(function: object) -> bool:
    """Whether a function or a method is compiled, by these decorators or by numba's."""
    if INTERPRETED:  # numba's decorators then leave no mark
        return callable(function)
    return numba.extending.is_jitted(getattr(function, "__func__", function))


def has_kernel(state: object, name: str, *parameters: str) -> bool:
    """Whether a state has this kernel, and not a helper of the same name with other parameters."""
    method = getattr(type(state), name, None)
    if not is_kernel(method):
        return False
    own = _parameters(method)[1:]
    return len(own) == len(parameters) and all(
        mine == usual or mine not in parameters for mine, usual in zip(own, parameters, strict=True)
    )


@functools.cache
def _parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(getattr(function, "py_func", function)).parameters)


@functools.cache
def specialised(function: Callable[..., Any], classes: tuple[type, ...]) -> Callable[..., Any]:
    """A lean kernel under a name of its own, for the `layout` of a user's states.

    The names in machine code tell classes apart by name alone, so that ours from the cache could
    otherwise be run in place of the code for a user's class of the same name.
    """
    twin = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    twin.__qualname__ = "_".join([function.__name__, *(kind.__name__ for kind in classes)])
    return loop_kernel(twin)


def entry_point(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """A kernel for the types of these arguments, which it will no longer check.

    Unlike a plain call, this tells a class from another with the same name and fields, such as
    its own earlier version in a notebook. A function that is not compiled is returned as it is.
    """
    if INTERPRETED or not is_kernel(function):
        return function
    key = function, _kind(arguments)
    if key not in _entry_points:
        _entry_points[key] = _compile(function, arguments)
    return _entry_points[key]


def _kind(value: Any) -> object:
    """What decides a value's type, found in a tenth of the time that numba takes."""
    if type(value) is np.ndarray:
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    if type(value) in (float, bool) or (type(value) is int and value.bit_length() < 64):
        return type(value)
    return numba.typeof(value)


def _compile(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    if is_ours(function) and not all(map(is_ours, classes := layout(*arguments))):
        function = specialised(function.py_func, classes)
    try:
        return function.compile(tuple(map(numba.typeof, arguments)))
    except NumbaError as error:
        raise CompilationError.of(error) from error


class _Compiling(event.Listener):
    def __init__(self, begin: Callable[[], None], end: Callable[[], None]) -> None:
        self.begin, self.end, self.depth = begin, end, 0

    def on_start(self, _: object) -> None:
        self.depth += 1
        if self.depth == 1:
            self.begin()

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.end()


def on_compiling(begin: Callable[[], None], end: Callable[[], None]) -> AbstractContextManager[Any]:
    """Within this context, call these two around every compilation."""
    return event.install_listener("numba:compiler_lock", _Compiling(begin, end))


class Bound:
    """A kernel method of one state, for a call in every step: `Bound(state, "name").call(…)`.

    Working out the types of a tuple of arrays takes numba ten times as long as a bandit round.
    This does it once, so every call must pass the same types.
    """

    def __init__(self, state: Any, name: str) -> None:
        self.state, self.name = state, name
        self.call: Callable[..., Any] = self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        entry = entry_point(getattr(type(self.state), self.name), (self.state, *arguments))
        self.call = functools.partial(entry, self.state)
        return self.call(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Bound, (self.state, self.name)
