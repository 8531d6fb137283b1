"""An environment with its arguments, and the key that tells when two are the same."""

import copy
import hashlib
import json
import numbers
import os
import tempfile
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from scipy import sparse

from counterplay import registry
from counterplay.core import checks
from counterplay.core.frozen import Frozen
from counterplay.evaluation.provenance import Code, named_code, registered_code

_MAX_LITERAL = 10_000  # characters of one argument that a report spells out


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def fresh_token() -> str:
    """A revision that matches no stored run."""
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Setting:
    """An environment ID and its arguments, as they are stored with each run.

    Attributes:
        key: A hash of the ID, the package version, and the contents of the arguments.
        literals: The arguments that can be written down, as `--set` takes them.
        notes: The checksum of each file, and a description of each other argument.
        episodes: How many a run averages.
    """

    env_id: str
    version: str
    key: str
    literals: dict[str, str]
    notes: dict[str, str]
    episodes: int = 1


class Experiment:
    """A recipe for an environment, which can be sent to a worker.

    Attributes:
        code: The users' code that the environment is, or that its arguments are or name.
    """

    def __init__(
        self, env_id: str, arguments: Mapping[str, Any] | None = None, episodes: int = 1
    ) -> None:
        if not isinstance(arguments, Mapping | None):
            raise ValueError(f"env_kwargs must be a dict, got {checks.shown(arguments)}")
        self.spec = _find(env_id)
        self.arguments = {name: _expanded(value) for name, value in (arguments or {}).items()}
        self.code = _own_code(self.spec) + named_code(self.arguments)
        self._files: dict[str, bytes] | None = None
        contents, literals, notes = {}, {}, {}
        for name, value in sorted(self.arguments.items()):
            contents[name] = self._contents(value)
            if _is_file(value):
                notes[name] = f"a file with SHA-256 {contents[name]['file']}"
            if (literal := _literal(value)) is not None:
                literals[name] = literal
            else:
                notes[name] = f"a {type(value).__name__} with checksum {digest(contents[name])}"
        version = metadata.version("counterplay")
        episodes = checks.integer("episodes", episodes, 1)
        versions = [code.version for code in self.code if code.version]
        key = digest([self.spec.id, version, contents, *versions] + [episodes] * (episodes > 1))
        self.setting = Setting(self.spec.id, version, key, literals, notes, episodes)

    @property
    def has_code(self) -> bool:
        """Whether some of that code, or a model, has contents that no key can hash."""
        return any(code.version is None for code in self.code)

    def with_files(self) -> "Experiment":
        """A copy that carries the files among its arguments, for a worker with another disk."""
        packed = copy.copy(self)
        packed._files = {n: Path(v).read_bytes() for n, v in self.arguments.items() if _is_file(v)}
        return packed

    def make(self) -> gymnasium.Env:
        """Make the environment."""
        if self._files is None:
            return self._make(self.arguments)
        if (version := metadata.version("counterplay")) != self.setting.version:
            raise ValueError(f"this worker has counterplay {version}, not {self.setting.version}")
        with tempfile.TemporaryDirectory() as folder:
            paths = {n: Path(folder, n + Path(self.arguments[n]).suffix) for n in self._files}
            for name, path in paths.items():
                path.write_bytes(self._files[name])
            return self._make(self.arguments | paths)

    def _make(self, arguments: dict[str, Any]) -> gymnasium.Env:
        try:
            return gymnasium.make(self.spec, **arguments)
        except (AttributeError, ImportError, TypeError, gymnasium.error.Error) as error:
            given = f" with {checks.shown(self.arguments)}" if self.arguments else ""
            raise ValueError(f"{self.spec.id} cannot be made{given}: {error}") from error

    def _contents(self, value: Any) -> Any:
        """What a value holds, in a form that is the same however it was spelt."""
        if _is_file(value):
            with open(value, "rb") as file:
                checksum = hashlib.file_digest(file, "sha256").hexdigest()
            return {"file": checksum, "suffix": os.path.splitext(value)[1].lower()}
        if isinstance(value, str | bool | None):
            return value
        if isinstance(value, numbers.Real):
            return int(value) if value % 1 == 0 else float(value)  # type: ignore[call-overload]
        if sparse.issparse(value):
            rows = sparse.csr_array(value)
            return [self._contents(p) for p in (rows.shape, rows.indptr, rows.indices, rows.data)]
        if isinstance(value, Frozen):
            return self._contents({k: v for k, v in vars(value).items() if k[0] != "_"})
        if isinstance(value, Mapping):
            return {str(name): self._contents(item) for name, item in value.items()}
        if isinstance(value, list | tuple | range | np.ndarray | np.generic):
            if (array := _numbers(value)) is None:
                return [self._contents(item) for item in np.atleast_1d(np.array(value, object))]
            return [array.shape, hashlib.sha256(array.astype(np.float64).tobytes()).hexdigest()]
        self.code.append(Code(getattr(value, "__module__", None), None))
        return getattr(value, "__qualname__", type(value).__qualname__)


def _find(env_id: str) -> EnvSpec:
    """The Gymnasium spec of an ID. One in the registry may be given without its namespace."""
    name, rows = registry.without_module("environment", str(env_id)), registry.environments()
    named = [row for row in rows if name in (row.id, row.id.rpartition("/")[2])]
    ours = [row.id for row in named if not row.is_users]
    theirs = {row.id for row in named if row.is_users and row.api == "gymnasium"}
    for candidate in (*ours, name, *(theirs if len(theirs) == 1 else ())):
        if candidate in gymnasium.registry:
            return gymnasium.spec(candidate)
    if named and not theirs:
        raise ValueError(f"{name} is a PettingZoo game; only Gymnasium IDs can be evaluated")
    known = [row.id if "/" in name or row.is_users else row.name for row in rows]
    raise checks.unknown("environment", env_id, known)


def _own_code(spec: EnvSpec) -> list[Code]:
    """The code of an environment that is not ours."""
    row = next(
        (r for r in registry.environments() if (r.id, r.api) == (spec.id, "gymnasium")), None
    )
    if (row and not row.is_users) or spec.entry_point is None:
        return []
    return [registered_code(spec.entry_point, row.registered if row else None)]


def _expanded(value: Any) -> Any:
    """A path from `~` as the readers open it, and anything else as it is."""
    if isinstance(value, str | os.PathLike) and _is_file(path := os.path.expanduser(value)):
        return path
    return value


def _is_file(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and os.path.isfile(value)


def _numbers(value: object) -> np.ndarray | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biuf" else None


def _literal(value: object) -> str | None:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if value is None:
        return "None"
    array = _numbers(value)
    if array is not None and array.size <= _MAX_LITERAL:
        text = repr(array.tolist())
        return text if len(text) <= _MAX_LITERAL else None
    return None
