"""Writing a file so that nothing is lost: not by a crash, and not by another writer."""

import os
import uuid
from pathlib import Path

from boltons.fileutils import atomic_save

from counterplay.storage.paths import FilePath


def write_atomically(path: FilePath, content: bytes) -> None:
    """Leave either the old file or the whole new one, whenever the process dies.

    An existing file keeps its permissions, and a symbolic link is written through. Missing folders
    are made.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic_save(target, part_file=f".{uuid.uuid4().hex}.tmp") as file:
        file.write(content)
