"""The results of an audit's epochs, kept so that none is played twice, here or after a restart."""

import time
import uuid
import warnings
from pathlib import Path

import numpy as np

from counterplay.core.checks import Floats
from counterplay.storage.archives import read_archive, write_archive

FORMAT = 1
_SAVE_EVERY = 5  # seconds


class Ledger:
    """Arrays by key. With a `folder`, it reads and adds to the files there of one `revision`."""

    def __init__(self, folder: Path | None = None, revision: str = "") -> None:
        self.folder, self.revision = folder, revision
        self.entries: dict[str, Floats] = {}
        self._unsaved: list[str] = []
        self._saved_at = time.time()
        for path in self._files():
            self._load(path)

    def add(self, key: str, values: Floats) -> None:
        """Keep an entry, and save those that are new if that is due."""
        self.entries[key] = values
        self._unsaved.append(key)
        if time.time() > self._saved_at + _SAVE_EVERY:
            self.save()

    def save(self) -> None:
        """Write the new entries to a file of their own."""
        keys, self._saved_at = self._unsaved, time.time()
        if self.folder and keys:
            self.folder.mkdir(parents=True, exist_ok=True)
            parts = [self.entries[key] for key in keys]
            arrays = {"values": np.concatenate(parts), "sizes": np.array(list(map(len, parts)))}
            path = self.folder / f"{self.revision}-{uuid.uuid4().hex}.npz"
            write_archive(path, FORMAT, {"keys": keys}, arrays)
        self._unsaved = []

    def clear(self) -> None:
        """Forget all entries, on disk too."""
        for path in self._files():
            path.unlink()
        self.entries, self._unsaved = {}, []

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self.revision}-*.npz")) if self.folder else []

    def _load(self, path: Path) -> None:
        try:
            header, arrays = read_archive(path, FORMAT)
        except ValueError as error:
            message = f"{path} cannot be read, so its epochs are played again: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            parts = np.split(arrays["values"], arrays["sizes"].cumsum()[:-1])
            self.entries.update(zip(header["keys"], parts, strict=True))
