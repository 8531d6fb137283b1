"""The results of an audit's epochs, kept so that none is played twice, here or after a restart."""

import time
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.core.checks import Floats
from counterplay.storage.checkpoints import Checkpoints
from counterplay.storage.keys import Revision

FORMAT = 1
_SAVE_EVERY = 5  # seconds


class Ledger:
    """Arrays by key. With a `folder`, it reads and adds to the latest files there of a `revision`.

    Attributes:
        needs_replay: Whether stored epochs count only if two of them come out the same again.
    """

    def __init__(self, folder: Path | None, revision: Revision, needs_replay: bool = False) -> None:
        self.store, self.revision = folder and Checkpoints(folder, FORMAT), revision
        self.needs_replay = needs_replay and folder is not None
        self.entries: dict[str, Floats] = {}
        self._unsaved: list[str] = []
        self._saved_at = time.time()
        files = (
            sorted(folder.glob("*.npz"), key=lambda file: file.stat().st_mtime) if folder else []
        )
        self._prefix = revision.latest(file.name.partition("-")[0] for file in files)
        if self.store:
            for name in self.store.names(f"{self._prefix}-*.npz"):
                self.entries |= self.store.resume(name, _entries) or {}

    def add(self, key: str, values: Floats) -> None:
        """Keep an entry, and save those that are new if that is due."""
        self.entries[key] = values
        self._unsaved.append(key)
        if time.time() > self._saved_at + _SAVE_EVERY:
            self.save()

    def save(self) -> None:
        """Write the new entries to a file of their own."""
        keys, self._saved_at = self._unsaved, time.time()
        if self.store and keys:
            parts = [self.entries[key] for key in keys]
            arrays = {"values": np.concatenate(parts), "sizes": np.array(list(map(len, parts)))}
            self.store.save(f"{self._prefix}-{uuid.uuid4().hex}.npz", {"keys": keys}, arrays)
        self._unsaved = []

    def start_afresh(self) -> None:
        """Forget all entries. Their files stay."""
        self.entries, self._unsaved, self._prefix = {}, [], self.revision.fresh()


def _entries(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Floats]:
    parts = np.split(arrays["values"], arrays["sizes"].cumsum()[:-1])
    return dict(zip(header["keys"], parts, strict=True))
