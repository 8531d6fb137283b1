"""The source files of users' code: where they are, and what they import."""

import ast
import functools
import hashlib
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from importlib import util
from pathlib import Path

_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
_PACKAGE = __name__.partition(".")[0]
# The libraries that this package builds on. Their code is known by their versions.
_LIBRARIES = {_PACKAGE, "gymnasium", "numba", "numpy", "pandas", "pettingzoo", "scipy", "torch"}


def top_level(module: object) -> str:
    """The package at the top of a module's name."""
    return str(module).partition(".")[0]


def is_library(module: object) -> bool:
    """Whether a module is Python's, this package's, or that of a library which it builds on."""
    top = top_level(module)
    return top in _LIBRARIES or (top in sys.stdlib_module_names and not is_local(top))


def is_local(module: object) -> bool:
    """Whether a module has files that the user can edit: it is neither installed nor ours."""
    top = top_level(module)
    return top not in (_PACKAGE, "__main__") and not all(map(_is_installed, _places(top)))


def exists(module: str) -> bool:
    """Whether a module's package can be found. Nothing is imported."""
    return top_level(module) in sys.modules or bool(_places(top_level(module)))


def source_checksums(module: str) -> list[str]:
    """The SHA-256 of each Python file in a module's package, and in the local ones it imports."""
    files = {file for top in _with_imports([module]) for file in _files(top)}
    if own := getattr(sys.modules.get(module), "__file__", None):  # it may be loaded by its path
        files.add(Path(own))
    return sorted({checksum(file) for file in files if file.is_file()})


def single_files(modules: Iterable[str]) -> dict[str, bytes]:
    """The source of the local modules, of these and their imports, that are in no package."""
    found = {top: _places(top) for top in _with_imports(filter(is_local, modules))}
    return {
        top: places[0].read_bytes()
        for top, places in found.items()
        if [place.name for place in places] == [f"{top}.py"]
    }


def checksum(path: str | Path) -> str:
    """A file's SHA-256."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _with_imports(modules: Iterable[str]) -> list[str]:
    """The modules' packages, and each local one that they import, directly or not."""
    tops = list(dict.fromkeys(map(top_level, modules)))
    seen = set(tops)
    for top in tops:  # the list grows on the way
        for file in _files(top) if is_local(top) else ():
            new = _imports(file.read_bytes()) - seen
            seen |= new
            tops += filter(is_local, new)
    return tops


def _places(top: str) -> list[Path]:
    """The file of a top-level module, or the folders of a package."""
    if loaded := sys.modules.get(top):
        places = vars(loaded).get("__path__") or [vars(loaded).get("__file__")]
        return [Path(place) for place in places if place]
    with suppress(ImportError, ValueError):
        if top.isidentifier() and (spec := util.find_spec(top)):
            places = spec.submodule_search_locations or [spec.origin] * spec.has_location
            return list(map(Path, places))
    return []


def _files(top: str) -> list[Path]:
    found = (place.rglob("*.py") if place.is_dir() else [place] for place in _places(top))
    return [file for files in found for file in files if file.is_file()]


@functools.lru_cache(maxsize=4096)
def _imports(source: bytes) -> frozenset[str]:
    found = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                found += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found.append(node.module)
    return frozenset(map(top_level, found))


def _is_installed(path: Path) -> bool:
    is_packaged = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_packaged or any(path.is_relative_to(folder) for folder in _INSTALLED)
