"""A user's numbers, given in place or as a file."""

import os
import warnings
from typing import Any

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats


def numbers(name: str, value: Any) -> Floats:
    """An array, or the one in a `.npy` file or in a CSV file with no header."""
    if isinstance(value, str | os.PathLike):
        path = os.fspath(value)
        try:
            with open(path, "rb") as file, warnings.catch_warnings(action="error"):
                if path.lower().endswith(".npy"):
                    value = np.load(file, allow_pickle=False)
                else:
                    value = np.loadtxt(file, delimiter=",", encoding="utf-8-sig")
        except (EOFError, OSError, UserWarning, ValueError) as error:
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
