"""The one form in which results are stored: a NumPy `.npz` archive with a JSON header.

It holds no pickle, is written atomically, and has checksums that reveal damage.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.storage.files import write_atomically

_ZIP = b"PK\x03\x04"  # how an archive begins


class FormatError(ValueError):
    """An archive is whole, but of a format that this version does not read."""

    def __str__(self) -> str:
        return f"has format {self.args[0]}, which needs a newer counterplay"


def write_archive(
    path: Path, version: int, header: Mapping[str, object], arrays: Mapping[str, ArrayLike]
) -> None:
    """Store arrays, and a header with the `version` of their format."""
    archive, text = io.BytesIO(), json.dumps({**header, "format": version})
    np.savez(archive, header=np.bytes_(text.encode()), **arrays)  # type: ignore[arg-type]
    write_atomically(path, archive.getvalue())


def read_archive(path: Path, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays, of a format up to `version`. Else a `ValueError` says why not."""
    try:
        content = io.BytesIO(path.read_bytes())
        if not zipfile.is_zipfile(content):
            raise ValueError("it is no .npz file")
        with np.lib.npyio.NpzFile(content, allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").item())
        found = header.pop("format")
    except Exception as error:  # damage shows as any of a dozen errors, from zipfile, NumPy or JSON
        raise ValueError(str(error)) from error
    if found not in range(1, version + 1):
        raise FormatError(found)
    return header, arrays


def is_broken_archive(path: Path) -> bool:
    """Whether a file began as an archive and is damaged, and so is not some other file."""
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return archive.testzip() is not None
    except Exception:  # damage shows as any of a dozen errors
        return _ZIP.startswith(content[: len(_ZIP)]) or not content.strip(b"\0")
