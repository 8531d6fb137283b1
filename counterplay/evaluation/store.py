"""Finished runs on disk: one archive each."""

import hashlib
import os
import re
import warnings
import weakref
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.core.archives import FormatError, read_archive, write_archive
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
        write_archive(self._path(run.setting, run.agent, run.seed), FORMAT, header, curves)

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
        header, arrays = read_archive(path, FORMAT)
        curves: dict[str, Any] = {name: _shared(arrays[name]) for name in _CURVES}
        setting, record = Setting(**header.pop("setting")), Record(**curves, **header.pop("record"))
        return Run(setting=setting, record=record, **header)
    except FormatError as error:
        problem = str(error)
    except (KeyError, TypeError, ValueError):
        problem = "is damaged"
    warnings.warn(f"{path} {problem}; {consequence}", RuntimeWarning, stacklevel=2)
    return None
