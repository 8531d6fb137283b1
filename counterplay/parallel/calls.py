"""A call on its way to another process, and what comes back."""

import importlib
import io
import pickle
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from counterplay.parallel.notices import Notice, collecting

Context = Callable[[], AbstractContextManager[object]]

# Each takes a snapshot of something that workers must know, such as what the user has registered.
# The call is then loaded and made in the context that the snapshot opens.
SNAPSHOTS: list[Callable[[], Context]] = []
IN_WORKER = ContextVar("in_worker", default=False)


class Lost(NamedTuple):
    """The outcome of a call that neither returned nor raised.

    Attributes:
        cause: `"died"` with its process, `"timeout"`, or `"unsent"` if it could not be pickled.
        details: For a timeout, each thread's stack.
    """

    cause: str
    message: str
    details: str = ""


DIED = Lost("died", "its worker died, perhaps out of memory")


@dataclass(frozen=True)
class Reply:
    """The value of a call, or the error that it raised."""

    value: Any = None
    error: BaseException | None = None
    notices: set[Notice] = field(default_factory=set)


class Packed(NamedTuple):
    """A pickled call, with the modules of the functions and the classes in it."""

    call: bytes
    contexts: bytes
    modules: frozenset[str]

    @classmethod
    def of(cls, call: Callable[[], object], contexts: bytes) -> "Packed | Lost":
        """Pickle a call. Code that no worker could import goes with it."""
        pickler = _Pickler(file := io.BytesIO())
        try:
            pickler.dump(call)
        except Exception as error:  # pickling runs the user's code, which may raise anything
            return _unsent(error)
        return cls(file.getvalue(), contexts, frozenset(pickler.modules))

    def make(self, limit: Context = nullcontext) -> bytes:
        """In a worker: the pickled `Reply`. Once it is loaded, the call is made within `limit`."""
        with self._as_the_sender(), collecting() as notices:
            try:
                call = pickle.loads(self.call)
            except Exception as error:
                return pickle.dumps(Reply(_unsent(error)))
            try:
                with limit():
                    value = call()
                return cloudpickle.dumps(Reply(value, None, notices))
            except Exception as error:
                return failed(error)

    def cannot_import(self, module: str) -> str | None:
        """In a worker: why a module fails to import, if it does."""
        try:
            with self._as_the_sender():
                importlib.import_module(module)
        except Exception as error:  # importing runs the user's code, which may raise anything
            return str(error) or type(error).__name__
        return None

    @contextmanager
    def _as_the_sender(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(IN_WORKER.reset, IN_WORKER.set(True))
            for context in pickle.loads(self.contexts):
                stack.enter_context(context())
            yield


def snapshot() -> bytes:
    """The pickled contexts, for `Packed.of`."""
    return cloudpickle.dumps([take() for take in SNAPSHOTS])


def failed(error: Exception) -> bytes:
    """The pickled reply that raises an error again, with its traceback in a note."""
    story = "".join(traceback.format_exception(error))
    error.add_note(f"In the worker:\n{story}")
    try:
        pickle.loads(reply := cloudpickle.dumps(Reply(error=error)))
    except Exception:  # many errors of libraries cannot be unpickled
        return pickle.dumps(Reply(error=RuntimeError(story)))
    return reply


def _unsent(error: Exception) -> Lost:
    return Lost("unsent", f"it cannot be sent to a worker: {type(error).__name__}: {error}")


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, FunctionType | type | ModuleType):
            self.modules.add(str(getattr(value, "__module__", value.__name__)))
        return super().reducer_override(value)
