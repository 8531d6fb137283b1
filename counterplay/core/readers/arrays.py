"""NumPy's files. Nothing in them is unpickled."""

import zipfile
from collections.abc import Collection
from pathlib import Path
from tokenize import TokenError

import numpy as np

from counterplay.core import checks


def read_npy(file: Path) -> np.ndarray:
    """The array, which is not loaded until it is used."""
    try:
        return np.lib.format.open_memmap(file, mode="r")
    except (ValueError, SyntaxError, OverflowError, TokenError):
        raise ValueError("not a whole .npy file of numbers; write it with numpy.save") from None


def read_npz(file: Path, only: Collection[str] | None = None) -> dict[str, np.ndarray]:
    """The arrays by name: all, or those of `only` that it has."""
    try:
        with file.open("rb") as content, np.lib.npyio.NpzFile(content) as archive:
            assert archive.zip is not None
            size = sum(member.file_size for member in archive.zip.infolist())
            checks.at_most("the bytes of its arrays", size, checks.MAX_BYTES)
            return {name: archive[name] for name in archive if only is None or name in only}
    except (zipfile.BadZipFile, EOFError, SyntaxError, TokenError, MemoryError):
        raise ValueError("not a whole .npz file; write it with numpy.savez") from None
