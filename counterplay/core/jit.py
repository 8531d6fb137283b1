"""The project's one way to compile a function.

A numba caller cached on disk keeps its old code when a callee in another file changes. These
decorators therefore keep their cache in a folder named after a hash of every kernel source.
"""

import functools
import hashlib
import os
import re
import tempfile
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counts a call that passes a tuple of arrays costs nothing once inlined.
LEAN = {"_nrt": False, "forceinline": True}


def source_digest(package: Path) -> str:
    """Hash every module under `package` that defines a kernel."""
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if re.search(rb"@(lean_)?kernel|(import|from) numba", source):
            digest.update(source)
    return digest.hexdigest()[:16]


def _cache_folder() -> str | None:
    """Return the folder for compiled code, or None where it cannot be written."""
    root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    try:
        folder = Path(root).expanduser() / "counterplay" / source_digest(Path(__file__).parents[1])
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return str(folder)


CACHE_FOLDER = _cache_folder()


def compiled(function: Function, *, cache: bool = True, **options: Any) -> Function:
    """Compile `function` on first use, with NumPy's rules for division by zero."""
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, CACHE_FOLDER
    try:
        cache = cache and CACHE_FOLDER is not None
        return numba.njit(cache=cache, error_model="numpy", **options)(function)
    finally:
        numba.config.CACHE_DIR = users_folder


def kernel(function: Function) -> Function:
    """Compile a function. Kernels check no bounds: validate and cast before calling one."""
    return compiled(function)


def lean_kernel(function: Function) -> Function:
    """Compile a function for a hot loop. It may neither allocate nor return an array."""
    return compiled(function, **LEAN)


@functools.cache
def specialised(function: Function, classes: tuple[type, ...]) -> Function:
    """A lean kernel under a name of its own for the `layout` of the states that it will take.

    Numba numbers the cached versions of one function without a lock, so that workers compiling
    different versions at once could swap them. Code from outside the package is never cached,
    because the cache would not notice an edit to it.
    """
    twin: Any = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = "_".join([function.__name__, *(kind.__name__ for kind in classes)])
    return compiled(twin, cache=all(map(is_ours, classes)), **LEAN)


def layout(*states: Any) -> tuple[type, ...]:
    """The classes of states and of the states within them."""
    nested = [state for state in states if hasattr(state, "_fields")]
    return tuple(kind for state in nested for kind in (type(state), *layout(*state)))


def is_ours(code: Any) -> bool:
    """Whether a class or a method is this package's own."""
    return getattr(code, "__module__", "").startswith("counterplay.")


def entry_point(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """A kernel for the types of these arguments, which it will no longer check."""
    return function.compile(tuple(map(numba.typeof, arguments)))


class Bound:
    """A kernel method of one state, for an environment's `step`: `Bound(state, "name").call(…)`.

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
