"""A folder's runs, one archive each, with its failures, its models, and what each label now means.

Every file is written whole and by itself, so that two commands can share a folder.
"""

import hashlib
import json
import os
import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from counterplay.evaluation.settings import Setting
from counterplay.play import Record
from counterplay.storage.archives import FormatError
from counterplay.storage.checkpoints import Checkpoints, read_or_warn
from counterplay.storage.definitions import digest
from counterplay.storage.files import write_atomically
from counterplay.storage.secrets import masked, scrubbed, secrets_in

FORMAT = 3
SETTING = ""  # its name among the labels of `revisions`
_UNMASKED = ("0.1.0", "0.2.0")  # the versions that stored secrets
_CURVES = ("steps", "regret", "recommendation_regret")

Entry = TypeVar("Entry")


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
        modes: `"deterministic"` or `"sampled"` for each trained model, by its seat or by "".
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
    modes: Mapping[str, str] = field(default_factory=dict)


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


def name_of(seat: str, label: str) -> str:
    """An agent's name in `revisions`. A single agent's seat is ""."""
    return f"{seat}={label}" if seat else label


def revisions(outcome: Run | Failure) -> dict[tuple[str, str], str]:
    """What the setting and each label stood for in a run, by the setting's key and a name."""
    own = {name_of(seat, each.agent): each.revision for seat, each in outcome.seats.items()}
    own = own or {outcome.agent: outcome.revision}
    if outcome.setting:
        own[SETTING] = outcome.setting.revision
    key = outcome.setting.key if isinstance(outcome, Run) else outcome.key
    return {(key, name): revision for name, revision in own.items()}


class Store:
    """The runs below one folder."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.runs = Checkpoints(self.folder / "runs", FORMAT)

    def save(self, run: Run, models: Mapping[str, bytes] | None = None) -> None:
        """Store a run and its models by seat, beside those of other revisions."""
        stem = _stem_of(run)
        for seat, model in (models or {}).items():
            self._write("models", f"{stem}{seat and '_' + _slug(seat)}.zip", model)
        header = asdict(run)
        curves = {name: header["record"].pop(name) for name in _CURVES}
        self.runs.save(f"{stem}.npz", header, curves)
        (self.folder / "failures" / f"{stem}.json").unlink(missing_ok=True)

    def save_failure(self, failure: Failure) -> None:
        """Keep a failure for later reports, until its run succeeds."""
        self._write("failures", f"{_stem_of(failure)}.json", _json(asdict(failure)))

    def declare(self, current: Mapping[tuple[str, str], str]) -> None:
        """Note the `revisions` that are now meant."""
        for (key, name), revision in current.items():
            entry = {"key": key, "name": name, "revision": revision}
            self._write("labels", f"{digest([key, name])}.json", _json(entry))

    def find(self, setting: Setting, agent: str, revision: str, seed: int) -> Run | None:
        """The stored run, if there is a sound one of this revision."""
        run = self.runs.resume(f"{_stem(setting, agent, revision, seed)}.npz", _run)
        wanted = setting.key, setting.revision, agent, revision, seed
        found = run and (run.setting.key, run.setting.revision, run.agent, run.revision, run.seed)
        return run if found == wanted else None

    def load(self, known: Iterable[Run] = ()) -> list[Run]:
        """Every sound run, oldest first, and a copy only once. Those `known` are not read again."""
        held = {f"{_stem_of(run)}.npz": run for run in known}
        read = filter(None, (self.runs.read(n, _run) for n in self.runs.names() if n not in held))
        runs = [*sorted(read, key=lambda run: run.finished), *held.values()]
        once = {(run.seed, *revisions(run).items()): run for run in runs}
        return sorted(once.values(), key=lambda run: run.finished)

    def failures(self) -> Iterator[Failure]:
        """Every stored failure."""
        return self._entries("failures", lambda fields: Failure(**_typed(fields)))

    def declared(self) -> dict[tuple[str, str], str]:
        """The `revisions` that were last meant."""
        return dict(
            self._entries("labels", lambda own: ((own["key"], own["name"]), own["revision"]))
        )

    def _write(self, kind: str, name: str, content: bytes) -> None:
        write_atomically(self.folder / kind / name, content)

    def _entries(self, kind: str, parse: Callable[[dict[str, Any]], Entry]) -> Iterator[Entry]:
        paths = sorted(self.folder.glob(f"{kind}/*{'[0-9a-f]' * 20}.json"))
        return filter(None, (read_or_warn(path, lambda p: parse(_fields(p))) for path in paths))


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[A-Za-z0-9]+", text))[:40] or "agent"


def _stem(setting: Setting, agent: str, revision: str, seed: int) -> str:
    return f"{_slug(agent)}_seed{seed}_{digest([setting.key, setting.revision, agent, revision])}"


def _stem_of(outcome: Run | Failure) -> str:
    assert outcome.setting
    return _stem(outcome.setting, outcome.agent, outcome.revision, outcome.seed)


def _json(fields: dict[str, Any]) -> bytes:
    fields = {**fields, "format": FORMAT}
    return json.dumps(fields | {"checksum": digest(fields)}).encode()


def _fields(path: Path) -> dict[str, Any]:
    fields = json.loads(path.read_bytes())
    if fields.pop("checksum") != digest(fields):
        raise ValueError("its checksum is wrong")
    if (found := fields.pop("format")) not in range(2, FORMAT + 1):
        raise FormatError(found)
    return fields


def _typed(fields: dict[str, Any]) -> dict[str, Any]:
    if fields["setting"]["version"] in _UNMASKED:
        fields = _without_secrets(fields)
    seats = {seat: Seated(*each) for seat, each in fields.get("seats", {}).items()}
    return fields | {"setting": Setting(**fields["setting"]), "seats": seats}


def _without_secrets(fields: dict[str, Any]) -> dict[str, Any]:
    named = {name: fields[name] for name in ("agent", "definition") if name in fields}
    seats = fields.get("seats", {})
    given = {name: fields["setting"].get(name, []) for name in ("literals", "wrappers")}
    secrets = list(secrets_in([named, list(seats.values()), given]))
    stories = {k: scrubbed(fields[k], secrets) for k in ("error", "traceback") if k in fields}
    setting = fields["setting"] | masked(given)
    seats = {seat: masked(each) for seat, each in seats.items()}
    return fields | masked(named) | stories | {"setting": setting, "seats": seats}


_CURVES_SEEN: "weakref.WeakValueDictionary[tuple[str, bytes], np.ndarray]" = (
    weakref.WeakValueDictionary()
)


def _shared(curve: np.ndarray) -> np.ndarray:
    """One read-only array for all equal curves, as the steps of a setting's runs are."""
    curve.flags.writeable = False
    return _CURVES_SEEN.setdefault((curve.dtype.str, hashlib.sha256(curve.data).digest()), curve)


def _run(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Run:
    """Formats 1 and 2 lack only fields that have defaults."""
    curves: dict[str, Any] = {name: _shared(arrays[name]) for name in _CURVES}
    return Run(record=Record(**curves, **header.pop("record")), **_typed(header))
