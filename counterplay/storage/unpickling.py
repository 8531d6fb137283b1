"""Reading a pickle of any release, through the table of migrations."""

import copyreg
import io
import pickle
from typing import Any, ClassVar

from counterplay.storage.migrations import migrate_attributes, migrated_fields, present_name

_SET_STATE: Any = pickle._Unpickler.dispatch[pickle.BUILD[0]]
_RECONSTRUCT = vars(copyreg)["_reconstructor"]


class MissingNameError(ImportError):
    """A pickle needs a class or a function that cannot be imported."""


def unpickle(content: bytes) -> Any:
    """The pickled object, with each of our classes in it as that class is now."""
    return _Unpickler(io.BytesIO(content)).load()


class _Unpickler(pickle._Unpickler):
    """Only the unpickler that is written in Python lets a state change before it is set."""

    stack: list[Any]
    dispatch: ClassVar[dict[int, Any]] = dict(pickle._Unpickler.dispatch)

    def find_class(self, module: str, name: str) -> Any:
        try:
            found = super().find_class(*present_name(module, name))
        except (ImportError, AttributeError) as error:
            raise MissingNameError(f"it needs {module}.{name}: {error}") from error
        return _reconstruct if found is _RECONSTRUCT else found

    def _new(self) -> None:
        kind, arguments = self.stack[-2:]
        self.stack[-2:] = [kind.__new__(kind, *migrated_fields(kind, arguments))]

    def _build(self) -> None:
        instance, state = self.stack[-2:]
        if isinstance(state, dict):
            migrate_attributes(type(instance), state)
        _SET_STATE(self)

    dispatch[pickle.NEWOBJ[0]] = _new
    dispatch[pickle.BUILD[0]] = _build


def _reconstruct(kind: type, base: type, state: Any) -> object:
    """Protocols 0 and 1 make a NamedTuple by this call."""
    return _RECONSTRUCT(kind, base, migrated_fields(kind, state))
