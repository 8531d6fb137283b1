"""Keeps the paths and names of earlier releases working, for programs and for pickles.

A module that moves, or a name that changes, gets a row in `table` and nothing else.
"""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from counterplay.moves.table import MEMBERS, MODULES, NAMES

_ROOT = "counterplay."
_CHANGED = {
    *NAMES,
    *(owner.partition(":")[0] for owner in MEMBERS),
    *(former.rpartition(".")[0] for former in MODULES),
}


def install() -> None:
    """Answer imports of the former paths from now on."""
    sys.meta_path.insert(0, _Finder())


def member(owner: object, name: str) -> Any:
    """An attribute of a user's object, which may still have a former name. None without one."""
    formers = (old for names in MEMBERS.values() for old, new in names.items() if new == name)
    return getattr(owner, name, None) or next(
        (getattr(owner, old) for old in formers if hasattr(owner, old)), None
    )


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        short = name.removeprefix(_ROOT) if name.startswith(_ROOT) else None
        if short in MODULES:
            return ModuleSpec(name, _Alias())  # type: ignore[arg-type]
        if short in _CHANGED and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _WithFormerNames(name, spec.origin)
            return spec
        return None


class _Alias:
    """Makes a former path the very module that it is now."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        present = MODULES[module.__name__.removeprefix(_ROOT)]
        sys.modules[module.__name__] = importlib.import_module(_ROOT + present)


class _WithFormerNames(SourceFileLoader):
    """Loads a module as usual, and then lets it answer to the names that it has lost."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        short, contents = module.__name__.removeprefix(_ROOT), vars(module)
        contents["__getattr__"] = functools.partial(_find, short)
        if "__all__" in contents:
            contents["__all__"] = sorted({*contents["__all__"], *NAMES.get(short, ())})
        for owner, names in MEMBERS.items():
            home, _, name = owner.partition(":")
            if home == short:
                rename = _with_members if isinstance(contents[name], type) else _with_parameters
                contents[name] = rename(contents[name], names)


def _find(module: str, name: str) -> Any:
    if f"{module}.{name}" in MODULES:
        return importlib.import_module(f"{_ROOT}{module}.{name}")
    if name not in NAMES.get(module, ()):
        raise AttributeError(f"module {_ROOT + module!r} has no attribute {name!r}")
    home, _, present = NAMES[module][name].partition(":")
    return getattr(importlib.import_module(_ROOT + (home or module)), present or name)


def _with_members(owner: Any, names: Mapping[str, str]) -> Any:
    """Give a class its former attributes, in its objects, its methods and its pickles."""
    for name, method in list(vars(owner).items()):
        if inspect.isfunction(method):
            setattr(owner, name, _with_parameters(method, names))
        elif isinstance(method, classmethod | staticmethod):
            setattr(owner, name, type(method)(_with_parameters(method.__func__, names)))
    for old, new in names.items():
        setattr(owner, old, _Former(new))

    def restore(self: object, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name not in names})
        for old in state.keys() & names:
            setattr(self, names[old], state[old])

    owner.__setstate__ = restore
    return owner


class _Former:
    """An attribute that stands for another."""

    def __init__(self, present: str) -> None:
        self.present = present

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(owner if instance is None else instance, self.present)

    def __set__(self, instance: object, value: object) -> None:
        setattr(instance, self.present, value)


def _with_parameters(function: Callable[..., Any], names: Mapping[str, str]) -> Callable[..., Any]:
    """Let a function take its former keywords, which it lists as `former_keywords`."""
    parameters = inspect.signature(function).parameters
    formers = {old: new for old, new in names.items() if new in parameters}
    if not formers:
        return function

    @functools.wraps(function)
    def renamed(*arguments: Any, **keywords: Any) -> Any:
        for old in keywords.keys() & formers:
            if formers[old] in keywords:
                raise ValueError(f"{old} is the former name of {formers[old]}: give only one")
            keywords[formers[old]] = keywords.pop(old)
        return function(*arguments, **keywords)

    renamed.former_keywords = formers  # type: ignore[attr-defined]
    return renamed
