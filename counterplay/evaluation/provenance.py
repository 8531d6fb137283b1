"""Whose code a run depends on, so that an edit to it never returns stale results."""

import ast
import functools
import hashlib
import inspect
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib import util
from pathlib import Path
from typing import NamedTuple

import psutil

from counterplay import registry
from counterplay.kernels.fingerprints import is_ours
from counterplay.play.naming import AgentSpec

_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
# No module was loaded before this, give or take the second to which a process's start is known.
_STARTED = min(registry.added.IMPORTED, psutil.Process().create_time() + 2)
_loaded_after: dict[str, float] = {}


class Code(NamedTuple):
    """A piece of code from outside this package.

    Attributes:
        module: Where it is defined, if that is known.
        version: A hash of its source. None where an edit might not show in one.
    """

    module: str | None
    version: str | None


def agent_code(spec: AgentSpec) -> list[Code]:
    """The users' code that an agent is, or that its options name."""
    found = named_code(spec.options)
    if spec.is_users:
        return [Code(_module_of(spec.target), None), *found]
    for row in registry.agents():
        if row.is_users and row.name == spec.target:
            return [registered_code(row.entry_point), *found]
    return found


def named_code(value: object) -> list[Code]:
    """The users' code that the strings in a value name, as `mechanism="module:Class"` does."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [code for part in value if not isinstance(part, float) for code in named_code(part)]
    if isinstance(value, str):
        with suppress(ValueError):
            spec = AgentSpec.of(value)
            saved = [Code(None, checksum) for checksum in spec.checksums]
            return saved + [code for code in agent_code(spec) if _exists(code.module)]
    return []


def object_code(value: object) -> list[Code]:
    """The code of a function, a class or a model. Only an installed package's has a version."""
    module = _module_of(value)
    if _is_plain(value) and is_ours(value):
        return []
    file = getattr(sys.modules.get(str(module)), "__file__", None)
    if callable(value) and _is_plain(value) and file and _is_installed(Path(file)):
        return [registered_code(value)]
    return [Code(module, None)]


def registered_code(entry: Callable[..., object] | str | bytes) -> Code:
    """The code behind an entry point, whose version covers its package and its local imports.

    There is none if a file may have been edited since it was loaded.
    """
    module, tops = _module_of(entry), set[str]()
    if not (module and _is_plain(entry) and (files := _sources(module.partition(".")[0], tops))):
        return Code(module, None)
    since = min(
        _loaded_after.setdefault(top, _STARTED if top in sys.modules else time.time())
        for top in tops
    )
    if any(file.stat().st_mtime > since for file in files):
        return Code(module, None)
    contents = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files)
    name = entry if isinstance(entry, str) else f"{module}:{entry.__qualname__}"  # type: ignore[union-attr]
    return Code(module, hashlib.sha256(b"".join([name.encode(), *contents])).hexdigest()[:20])


def single_files(modules: Iterable[str | None]) -> dict[str, bytes]:
    """The source of those modules that are one file of the user's, in no package."""
    found = {name: _files(name) for name in modules if name and name != "__main__"}
    return {
        name: files[0].read_bytes()
        for name, files in found.items()
        if [file.stem for file in files] == [name] and not _is_installed(files[0])
    }


def _is_plain(entry: object) -> bool:
    """Whether its name says all about it, as that of a closure or of an object does not."""
    if inspect.isclass(entry) or inspect.isfunction(entry):
        return "<" not in entry.__qualname__
    return isinstance(entry, str)


def _module_of(entry: object) -> str | None:
    if isinstance(entry, str):
        return entry.partition(":")[0]
    return getattr(getattr(entry, "func", entry), "__module__", None)


def _exists(module: str | None) -> bool:
    return module is None or module in sys.modules or bool(_files(module.partition(".")[0]))


def _files(top: str) -> list[Path]:
    """The Python files of a top-level module or package, found without importing it."""
    if top == "__main__":
        return [
            path for path in [Path(getattr(sys.modules[top], "__file__", ""))] if path.is_file()
        ]
    with suppress(ImportError, ValueError):
        if top.isidentifier() and (spec := util.find_spec(top)):
            if spec.submodule_search_locations is None:
                return [path for path in [Path(str(spec.origin))] if path.suffix == ".py"]
            folders = map(Path, spec.submodule_search_locations)
            return [path for folder in folders for path in folder.rglob("*.py")]
    return []


def _sources(top: str, seen: set[str]) -> list[Path]:
    """Those files, and the files of whatever they import that is not installed."""
    seen.add(top)
    files = _files(top)
    for file in [file for file in files if not _is_installed(file)]:
        for name in _imports(file.read_bytes()):
            if name not in seen and name != registry.NAMESPACE and _is_local(name):
                files += _sources(name, seen)
    return files


@functools.lru_cache(maxsize=4096)
def _imports(source: bytes) -> list[str]:
    found = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                found += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found.append(node.module)
    return list(dict.fromkeys(name.partition(".")[0] for name in found))


def _is_local(top: str) -> bool:
    with suppress(ImportError, ValueError):
        if spec := util.find_spec(top):
            places = spec.submodule_search_locations or [str(spec.origin)] * spec.has_location
            return any(not _is_installed(Path(place)) for place in places)
    return False


def _is_installed(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _INSTALLED)
