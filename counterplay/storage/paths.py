"""The ways in which a user may name a file or a folder."""

import os
from typing import TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]
