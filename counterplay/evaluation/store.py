"""A folder's runs, one archive each, with its failures, its models, and what each label now means.

Every file is written whole and by itself, so that two commands can share a folder.
"""

import hashlib
import json
import os
import re
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from counterplay.evaluation.settings import Setting, digest
from counterplay.play import Record
from counterplay.storage.archives import FormatError, read_archive, write_archive
from counterplay.storage.files import write_atomically

FORMAT = 2
_CURVES = ("steps", "regret", "recommendation_regret")


class Seated(NamedTuple):
    """The agent in one seat of a match, described as a `Run` describes its own."""

    agent: str
    definition: str | None
    revision: str
    role: str = "learner"


@dataclass(frozen=True)
class Run:
    """One agent, or one line-up of a game, on one seed.

    Attributes:
        agent: Its label.
        definition: The string that builds it, where there is one.
        revision: What the label stood for. A stored run is reused only if this is the same.
        role: `"learner"`, `"oracle"`, `"pretrained"` or `"full-feedback"`.
        seconds: The time that building and playing took.
        finished: When, in seconds since 1970.
        seats: In a game, who sat where.
    """

    setting: Setting
    agent: str
    definition: str | None
    revision: str
    role: str
    seed: int
    seconds: float
    finished: float
    record: Record
    seats: Mapping[str, Seated] = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    """A run that raised: `error` is one line, `traceback` the whole story."""

    key: str  # that of its setting
    agent: str
    revision: str
    seed: int
    error: str
    traceback: str
    setting: Setting | None = None
    seats: Mapping[str, Seated] = field(default_factory=dict)


def revisions(outcome: Run | Failure) -> dict[tuple[str, str], str]:
    """What the setting and each label stood for in a run, by the setting's key and a name."""
    own = {f"{seat}={each.agent}": each.revision for seat, each in outcome.seats.items()}
    own = own or {outcome.agent: outcome.revision}
    if outcome.setting:
        own[""] = outcome.setting.revision
    key = outcome.setting.key if isinstance(outcome, Run) else outcome.key
    return {(key, name): revision for name, revision in own.items()}


class Store:
    """The runs below one folder."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.runs = self.folder / "runs"

    def create(self) -> None:
        """Make the folder, or say why it cannot be made."""
        try:
            self.runs.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ValueError(
                f"out={str(self.folder)!r} cannot be used as a folder: {error.strerror}"
            ) from None

    def save(self, run: Run, models: Mapping[str, bytes] | None = None) -> None:
        """Store a run and its models by seat, in place of any with its setting, label and seed."""
        stem = _stem(run.setting.key, run.agent, run.seed)
        for seat, model in (models or {}).items():
            self._write("models", f"{stem}{seat and '_' + _slug(seat)}.zip", model)
        header = asdict(run)
        curves = {name: header["record"].pop(name) for name in _CURVES}
        write_archive(self.runs / f"{stem}.npz", FORMAT, header, curves)
        (self.folder / "failures" / f"{stem}.json").unlink(missing_ok=True)

    def save_failure(self, failure: Failure) -> None:
        """Keep a failure for later reports, until its run succeeds."""
        name = f"{_stem(failure.key, failure.agent, failure.seed)}.json"
        self._write("failures", name, _json(asdict(failure)))

    def declare(self, current: Mapping[tuple[str, str], str]) -> None:
        """Note the `revisions` that are now meant."""
        for (key, name), revision in current.items():
            entry = {"key": key, "name": name, "revision": revision}
            self._write("labels", f"{digest([key, name])}.json", _json(entry))

    def find(self, setting: Setting, agent: str, revision: str, seed: int) -> Run | None:
        """The stored run, if there is a sound one of this revision."""
        path = self.runs / f"{_stem(setting.key, agent, seed)}.npz"
        run = _read(path, "it will be run again") if path.exists() else None
        wanted = setting.key, setting.revision, agent, revision, seed
        found = run and (run.setting.key, run.setting.revision, run.agent, run.revision, run.seed)
        return run if found == wanted else None

    def load(self, known: Iterable[Run] = ()) -> list[Run]:
        """Every sound run, oldest first, and a copy only once. Those `known` are not read again."""
        held = {f"{_stem(run.setting.key, run.agent, run.seed)}.npz": run for run in known}
        paths = (path for path in self.runs.glob("*.npz") if path.name not in held)
        read = filter(None, (_read(path, "it is left out") for path in paths))
        runs = [*sorted(read, key=lambda run: run.finished), *held.values()]
        once = {(run.seed, *revisions(run).items()): run for run in runs}
        return sorted(once.values(), key=lambda run: run.finished)

    def failures(self) -> Iterator[Failure]:
        """Every stored failure."""
        for fields in self._entries("failures"):
            yield Failure(**_typed(fields))

    def declared(self) -> dict[tuple[str, str], str]:
        """The `revisions` that were last meant."""
        return {(each["key"], each["name"]): each["revision"] for each in self._entries("labels")}

    def _write(self, kind: str, name: str, content: bytes) -> None:
        (self.folder / kind).mkdir(exist_ok=True)
        write_atomically(self.folder / kind / name, content)

    def _entries(self, kind: str) -> Iterator[dict[str, Any]]:
        for path in sorted(self.folder.glob(f"{kind}/*{'[0-9a-f]' * 20}.json")):
            try:
                fields = json.loads(path.read_bytes())
                checksum = fields.pop("checksum")
                if digest(fields) != checksum or fields.pop("format") != FORMAT:
                    raise ValueError
                yield fields
            except FileNotFoundError:
                pass  # another command has just made the run
            except (AttributeError, KeyError, OSError, TypeError, ValueError):
                warnings.warn(
                    f"{path} cannot be read; it is left out", RuntimeWarning, stacklevel=2
                )


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[A-Za-z0-9]+", text))[:40] or "agent"


def _stem(key: str, agent: str, seed: int) -> str:
    return f"{_slug(agent)}_seed{seed}_{digest([key, agent])}"


def _json(fields: dict[str, Any]) -> bytes:
    fields = {**fields, "format": FORMAT}
    return json.dumps(fields | {"checksum": digest(fields)}).encode()


def _typed(fields: dict[str, Any]) -> dict[str, Any]:
    seats = {seat: Seated(*each) for seat, each in fields.get("seats", {}).items()}
    return fields | {"setting": Setting(**fields["setting"]), "seats": seats}


_CURVES_SEEN: "weakref.WeakValueDictionary[tuple[str, bytes], np.ndarray]" = (
    weakref.WeakValueDictionary()
)


def _shared(curve: np.ndarray) -> np.ndarray:
    """One read-only array for all equal curves, as the steps of a setting's runs are."""
    curve.flags.writeable = False
    return _CURVES_SEEN.setdefault((curve.dtype.str, hashlib.sha256(curve.data).digest()), curve)


def _read(path: Path, consequence: str) -> Run | None:
    """Format 1 lacks only fields that have defaults."""
    try:
        header, arrays = read_archive(path, FORMAT)
        curves: dict[str, Any] = {name: _shared(arrays[name]) for name in _CURVES}
        return Run(record=Record(**curves, **header.pop("record")), **_typed(header))
    except FormatError as error:
        problem = str(error)
    except (KeyError, TypeError, ValueError):
        problem = "is damaged"
    warnings.warn(f"{path} {problem}; {consequence}", RuntimeWarning, stacklevel=2)
    return None
