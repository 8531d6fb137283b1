"""Finished runs on disk: one file each, written atomically, with no pickle.

A file is a NumPy `.npz` archive of the curves and a JSON `header`. The archive's checksums
reveal damage.
"""

import hashlib
import io
import json
import os
import re
import warnings
import weakref
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.core.atomic import write_atomically
from counterplay.evaluation.settings import Setting, digest
from counterplay.play import Record

FORMAT = 1
_CURVES = ("steps", "regret", "recommendation_regret")


@dataclass(frozen=True)
class Run:
    """One agent on one seed.

    Attributes:
        agent: Its label.
        definition: The string that builds it, where there is one.
        revision: What the label stood for. A stored run is reused only if this is the same.
        role: `"learner"`, `"oracle"` or `"pretrained"`.
        seconds: The time that building and playing took.
        finished: When, in seconds since 1970.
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

    def check_unused(self) -> None:
        """Refuse to let another kind of report into a folder that holds runs."""
        if self.runs.exists():
            raise ValueError(
                f"out={str(self.folder)!r} holds an evaluation, whose report would be lost"
            )

    def save(self, run: Run) -> None:
        """Store a run, in place of any other with its setting, label and seed."""
        header = asdict(run)
        curves = {name: header["record"].pop(name) for name in _CURVES}
        archive = io.BytesIO()
        np.savez(
            archive, header=np.bytes_(json.dumps(header | {"format": FORMAT}).encode()), **curves
        )
        write_atomically(self._path(run.setting, run.agent, run.seed), archive.getvalue())

    def find(self, setting: Setting, agent: str, revision: str, seed: int) -> Run | None:
        """The stored run, if there is a sound one of this revision."""
        path = self._path(setting, agent, seed)
        run = _read(path, "it will be run again") if path.exists() else None
        return run if run is not None and run.revision == revision else None

    def load(self, known: Iterable[Run] = ()) -> list[Run]:
        """Every sound run, oldest first. Those `known` are not read again."""
        held = {self._path(run.setting, run.agent, run.seed): run for run in known}
        runs = [
            _read(path, "it is left out") for path in self.runs.glob("*.npz") if path not in held
        ]
        return sorted([*held.values(), *filter(None, runs)], key=lambda run: run.finished)

    def _path(self, setting: Setting, agent: str, seed: int) -> Path:
        slug = "-".join(re.findall(r"[A-Za-z0-9]+", agent))[:40] or "agent"
        return self.runs / f"{slug}_seed{seed}_{digest([setting.key, agent])}.npz"


_CURVES_SEEN: "weakref.WeakValueDictionary[tuple[str, bytes], np.ndarray]" = (
    weakref.WeakValueDictionary()
)


def _shared(curve: np.ndarray) -> np.ndarray:
    """One read-only array for all equal curves, as the steps of a setting's runs are."""
    curve.flags.writeable = False
    return _CURVES_SEEN.setdefault((curve.dtype.str, hashlib.sha256(curve.data).digest()), curve)


def _read(path: Path, consequence: str) -> Run | None:
    try:
        with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as archive:
            header = json.loads(archive["header"].item())
            if (found := header.pop("format")) == FORMAT:
                curves: dict[str, Any] = {name: _shared(archive[name]) for name in _CURVES}
                record = Record(**curves, **header["record"])
                return Run(**header | {"setting": Setting(**header["setting"]), "record": record})
        problem = f"has format {found}, which needs a newer counterplay"
    except Exception:  # damage shows as any of a dozen errors, from zipfile, NumPy or JSON
        problem = "is damaged"
    warnings.warn(f"{path} {problem}; {consequence}", RuntimeWarning, stacklevel=2)
    return None
