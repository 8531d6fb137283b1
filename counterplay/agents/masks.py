"""Action masks: where environments give them, and the forms in which libraries take them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from counterplay.core import checks

MASK = "action_mask"


def legal_actions(
    observation: object, info: Mapping[str, Any], method: Callable[[], Any] | None = None
) -> Any:
    """The mask as the environment gives it, or None if it gives none.

    Args:
        method: The environment's `action_masks`, which comes before the observation and the info.
    """
    if method is not None and (mask := method()) is not None:
        return mask
    if isinstance(observation, Mapping) and MASK in observation:
        return observation[MASK]
    return info.get(MASK)


def allowing_all(shown: Any) -> Any:
    """An observation or an info, in which any mask that is an array allows every action."""
    has_array = isinstance(shown, Mapping) and isinstance(shown.get(MASK), np.ndarray)
    return {**shown, MASK: np.ones_like(shown[MASK])} if has_array else shown


def for_sampling(mask: Any, space: Space) -> Any:
    """A mask in any form as `space.sample` takes it. None allows every action."""
    if mask is None or not _takes_masks(space):
        return None
    if isinstance(space, spaces.Discrete):
        return _flags(mask, int(space.n), space)
    if isinstance(space, spaces.MultiBinary):
        if np.size(mask) == np.prod(space.shape):  # Gymnasium's form: 0, 1, or 2 for either
            return np.asarray(mask, np.int8).reshape(space.shape)
        off, on = _flags(mask, _width(space), space).reshape(-1, 2).T
        return (on + (on & off)).reshape(space.shape)
    parts, pieces = _parts(space), list[Any]()
    if isinstance(mask, Mapping) and isinstance(space, spaces.Dict):
        pieces = [mask.get(name) for name in space]
    elif _is_flat(mask):
        ends = np.cumsum(list(map(_width, parts)))
        pieces = np.split(_flags(mask, ends[-1], space), ends[:-1])
    elif isinstance(mask, Mapping) or len(pieces := list(mask)) != len(parts):
        raise _misfit(mask, space)
    masks = map(for_sampling, pieces, parts)
    if isinstance(space, spaces.MultiDiscrete):
        return tuple(masks)
    return dict(zip(space, masks, strict=True)) if isinstance(space, spaces.Dict) else tuple(masks)


def flat(mask: Any, space: Space) -> np.ndarray:
    """A mask in any form as sb3-contrib takes it: one flag for each choice of each entry."""
    if (mask := for_sampling(mask, space)) is None:
        return np.ones(_width(space), bool)
    if isinstance(space, spaces.Discrete):
        return mask.astype(bool)
    if isinstance(space, spaces.MultiBinary):
        return np.column_stack([mask.ravel() != 1, mask.ravel() != 0]).ravel()
    pieces = mask.values() if isinstance(mask, dict) else mask
    return np.concatenate(list(map(flat, pieces, _parts(space))))


def _takes_masks(space: Space) -> bool:
    kinds = spaces.Discrete, spaces.MultiBinary, spaces.MultiDiscrete, spaces.Dict, spaces.Tuple
    return isinstance(space, kinds)


def _parts(space: Any) -> list[Space]:
    if isinstance(space, spaces.MultiDiscrete):
        return [spaces.MultiDiscrete(n) if n.ndim else spaces.Discrete(n) for n in space.nvec]
    return list(space.values() if isinstance(space, spaces.Dict) else space)


def _width(space: Space) -> int:
    if isinstance(space, spaces.Discrete):
        return int(space.n)
    if isinstance(space, spaces.MultiBinary):
        return 2 * int(np.prod(space.shape))
    return sum(map(_width, _parts(space))) if _takes_masks(space) else 0


def _is_flat(mask: Any) -> bool:
    return not isinstance(mask, Mapping) and all(map(np.isscalar, mask))


def _flags(mask: Any, size: int, space: Space) -> np.ndarray:
    try:
        return (np.asarray(mask, float) != 0).astype(np.int8).reshape(size)
    except (TypeError, ValueError):
        raise _misfit(mask, space) from None


def _misfit(mask: object, space: Space) -> ValueError:
    return ValueError(f"the action mask {checks.shown(mask)} does not fit {checks.shown(space)}")
