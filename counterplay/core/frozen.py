"""A base for models that cannot change once built, so that they are safe to share."""

from typing import NoReturn, Self

import numpy as np
from scipy import sparse


class Frozen:
    """An object whose attributes, and the arrays in them, are read-only."""

    def _set(self, **attributes: object) -> None:
        """Take ownership of the given values. Called once, by the constructor."""
        for value in attributes.values():
            parts = [value]
            if isinstance(value, sparse.sparray | sparse.spmatrix):
                parts = [value.data, value.indices, value.indptr]
            for part in parts:
                if isinstance(part, np.ndarray):
                    part.flags.writeable = False
        self.__dict__.update(attributes)

    def contents_for_key(self) -> object:
        """What stored work knows it by: its public attributes."""
        return {name: value for name, value in sorted(vars(self).items()) if name[0] != "_"}

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed: build a new one")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __setstate__(self, state: dict[str, object]) -> None:
        self._set(**state)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self
