"""What decides a kernel's machine code, as a hash, so that no cache returns stale code.

Numba's own cache keeps a caller's old code when a callee in another file changes. A fingerprint
covers the bytecode and the constants of all that a kernel can reach, as they are in memory. It
leaves out comments, docstrings, line numbers and whatever the kernel cannot reach.
"""

import dis
import functools
import hashlib
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, ModuleType

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core.dispatcher import Dispatcher

# Numba compiles these libraries' functions itself, so that their versions stand for their code.
_LIBRARIES = ("builtins", "math", "numba", "numpy")
_SWITCHES = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
_PLAIN_TYPES = (types.Number, types.Boolean, types.NoneType, types.Omitted)


class _NotOursError(Exception):
    """The code reaches something that this package does not vouch for."""


def is_ours(code: object) -> bool:
    """Whether a class, a function, a method or a kernel is this package's own."""
    code = getattr(code, "__func__", code)
    scope = getattr(getattr(code, "py_func", code), "__globals__", None)
    module = scope.get("__name__") if scope else getattr(code, "__module__", None)
    return str(module).startswith("counterplay.")


def source_digest(package: Path) -> str:
    """Hash every module under `package` that defines a kernel or extends numba."""
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if re.search(rb"@(lean_)?kernel|(import|from) numba", source):
            digest.update(source)
    return digest.hexdigest()[:16]


# The code that this folder generates is in no kernel's bytecode.
_TOOLS = source_digest(Path(__file__).parent), sys.version, numba.__version__
_TOOLS += llvmlite.__version__, np.__version__  # type: ignore[assignment]

_first_seen: dict[Dispatcher, str] = {}


def fingerprint(kernel: Dispatcher, arguments: Iterable[types.Type] = ()) -> str | None:
    """The hash of a kernel for these types of argument, or None if any of it is not ours."""
    reached = [kernel]
    try:
        parts = [_type(kind, reached) for kind in arguments]
        for each in reached:  # the list grows on the way
            parts.append(_kernel(each, reached))
    except _NotOursError:
        return None
    switches = [getattr(numba.config, name) for name in _SWITCHES]
    return hashlib.sha256(repr([_TOOLS, switches, parts]).encode()).hexdigest()


def _kernel(kernel: Dispatcher, reached: list[Dispatcher]) -> str:
    function = kernel.py_func
    if not is_ours(function) or function.__closure__:
        raise _NotOursError
    scope = function.__builtins__ | function.__globals__
    code, names, attributes = _code(function.__code__, function.__doc__)
    used = [_value(scope.get(name), attributes, reached) for name in names]
    defaults = _value(function.__defaults__, (), reached)
    text = repr([_name(function), sorted(kernel.targetoptions.items()), code, used, defaults])
    # If a constant was changed at run time, callers may hold code compiled with either value.
    if _first_seen.setdefault(kernel, text) != text:
        _first_seen[kernel] = ""
        raise _NotOursError
    return text


@functools.cache
def _code(code: CodeType, docstring: str | None) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """The instructions as text, the globals that they load, and all the names that they use."""
    loaded = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    constants, names = [], code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, inner_loaded, inner_names = _code(constant, None)
            loaded, names = [*loaded, *inner_loaded], names + inner_names
        constants.append(None if constant == docstring else constant)
    text = repr([code.co_code, code.co_exceptiontable, constants, names, code.co_varnames])
    return text, tuple(dict.fromkeys(loaded)), names


def _value(value: object, attributes: Iterable[str], reached: list[Dispatcher]) -> object:
    """A global as plain data. The kernels that it leads to are added to `reached`."""
    if isinstance(value, bool | int | float | str | np.generic | None):
        return repr(value)
    if type(value) is tuple:
        return [_value(part, attributes, reached) for part in value]
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, Dispatcher):
        reached += [value] * (value not in reached)
        return _name(value)
    if isinstance(value, ModuleType):
        if value.__name__.startswith("counterplay."):
            used = [name for name in attributes if name in vars(value)]
            return [_value(vars(value)[name], (), reached) for name in used]
        if value.__name__.partition(".")[0] in _LIBRARIES:
            return value.__name__
    elif isinstance(value, type) and issubclass(value, tuple) and is_ours(value):
        methods = [each for each in vars(value).values() if isinstance(each, Dispatcher)]
        fields = value._fields, tuple(value._field_defaults.values())  # type: ignore[attr-defined]
        return _name(value), _value((*fields, *methods), (), reached)
    elif _name(value).startswith((*(f"{name}." for name in _LIBRARIES), "counterplay.kernels.")):
        return _name(value)
    raise _NotOursError


def _type(kind: types.Type, reached: list[Dispatcher]) -> object:
    if isinstance(kind, types.BaseTuple):
        state = _value(getattr(kind, "instance_class", None), (), reached)
        return state, [_type(part, reached) for part in kind]
    element = kind.dtype if type(kind) is types.Array else kind
    if isinstance(element, _PLAIN_TYPES) or is_ours(type(element)):
        return str(kind)
    raise _NotOursError


def _name(code: object) -> str:
    return f"{getattr(code, '__module__', None)}.{getattr(code, '__qualname__', None)}"
