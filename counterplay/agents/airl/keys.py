"""Names for trainings, made of all that decides them, the user's code included."""

import hashlib
import io
import json
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import closing
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from counterplay.agents.airl.interfaces import Environment
from counterplay.agents.airl.rollouts import random_actions, roll_out
from counterplay.agents.airl.simulation import build, time_limit
from counterplay.core import checks
from counterplay.core.mdp import MDP

_PROBED = 200  # steps
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_INCIDENTAL = {
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


def file_for(folder: Path, name: str, *parts: object) -> Path:
    """The file of the training that these parts decide. An object may give `contents_for_key()`."""
    text = json.dumps([metadata.version("counterplay"), *parts], default=_content)
    return folder / f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:32]}.npz"


def signature(environment: Environment) -> object:
    """A part for `file_for`: a factory, and a run of it, which may show what its code does not."""
    if isinstance(environment, MDP):
        matrix = environment.transitions
        return matrix.data, matrix.indices, matrix.indptr, environment.start
    with closing(build(environment)) as env:
        steps = min(time_limit(env) or _PROBED, _PROBED)
        return environment, roll_out([env], random_actions(env.action_space, 0), steps, [0])


def _content(value: Any) -> object:
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if hasattr(type(value), "contents_for_key"):
        return type(value), value.contents_for_key()
    try:
        _Describer(described := io.BytesIO()).dump(value)
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(
            f"to be kept on disk, a training must be known by its parts, but "
            f"{checks.shown(value)} cannot be pickled: {error}"
        ) from None
    return hashlib.sha256(described.getvalue()).hexdigest()


class _Describer(cloudpickle.Pickler):
    """Writes what the user's functions and classes do, and not where they stand. Never loaded."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._met: set[int] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return list, ([value.co_code, value.co_consts, value.co_names],)
        if type(value).__module__.startswith("torch") and hasattr(value, "detach"):
            return list, ([value.detach().cpu().numpy()],)  # or else its address would count
        if not (isinstance(value, FunctionType | type | ModuleType) and _is_users(value)):
            return super().reducer_override(value)
        is_new = id(value) not in self._met
        self._met.add(id(value))
        return list, ([value.__name__, is_new and _definition(value)],)


def _is_users(code: FunctionType | type | ModuleType) -> bool:
    name = str(code.__name__ if isinstance(code, ModuleType) else code.__module__)
    if name.partition(".")[0] in {"counterplay", *sys.stdlib_module_names}:
        return False
    return not (getattr(sys.modules.get(name), "__file__", None) or "").startswith(_INSTALLED)


def _definition(code: FunctionType | type | ModuleType) -> object:
    if isinstance(code, ModuleType):
        return (file := getattr(code, "__file__", None)) and Path(file).read_bytes()
    if isinstance(code, type):
        return code.__bases__, {k: v for k, v in vars(code).items() if k not in _INCIDENTAL}
    used = [code.__globals__[name] for name in _names(code.__code__) if name in code.__globals__]
    return code.__code__, code.__defaults__, code.__kwdefaults__, code.__closure__, used


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
