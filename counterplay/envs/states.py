"""A game's global state as one vector."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from counterplay.core.checks import Floats

# These keep their numbers: flattened to one-hot, a budget or a commitment would be huge.
_COUNTED = spaces.Discrete, spaces.MultiDiscrete


def vector_space(parts: Iterable[Space]) -> spaces.Box:
    """The space of members of these spaces, end to end."""
    low, high = (np.hstack(ends, dtype=float) for ends in zip(*map(_ends, parts), strict=True))
    return spaces.Box(low, np.where(high > low, high, low + 1), dtype=np.float64)


def vector(parts: Iterable[Space], members: Iterable[Any]) -> Floats:
    """One member of each space, end to end."""
    pieces = [
        np.ravel(member) if isinstance(part, _COUNTED) else spaces.flatten(part, member)
        for part, member in zip(parts, members, strict=True)
    ]
    return np.hstack(pieces, dtype=float)  # type: ignore[arg-type]


def _ends(part: Space) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(part, _COUNTED):
        count = part.n if isinstance(part, spaces.Discrete) else part.nvec
        return np.ravel(part.start), np.ravel(part.start + count - 1)
    box: Any = spaces.flatten_space(part)
    return box.low, box.high
