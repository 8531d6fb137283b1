"""A user's numbers, given in place or as a file."""

import os
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.paths import FilePath
from counterplay.core.readers.files import blaming
from counterplay.core.readers.tables import read_table


def numbers(
    name: str, value: ArrayLike | FilePath, vector: Callable[[int, int], bool] | None = None
) -> Floats:
    """An array, or the one in a `.npy` file or in a table of text.

    Args:
        vector: Says, from its rows and columns, whether a table of text stands for a vector.
    """
    if isinstance(value, str | os.PathLike):
        path = os.fspath(value)
        if not path.lower().endswith(".npy"):
            with blaming(name):
                table = read_table(path)
            return checks.array(name, table.ravel() if vector and vector(*table.shape) else table)
        try:
            value = np.load(os.path.expanduser(path), allow_pickle=False)
        except (EOFError, OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise ValueError(f"{name}={path!r} cannot be read as numbers: {reason}") from None
    return checks.array(name, value)


def rounds(name: str, table: Floats, horizon: int | None) -> int:
    """The horizon for a table with a row a round: by default all of them."""
    if not len(table):
        raise ValueError(f"{name} must have a row for each round, got none")
    if horizon is None:
        return len(table)
    return checks.integer(f"horizon, within the rows of {name},", horizon, 1, len(table))
