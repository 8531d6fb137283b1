"""Calls on a Dask cluster, whose workers are sent the user's single-file modules."""

import functools
import importlib
import itertools
import pickle
import queue
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

from counterplay.parallel.calls import DIED, Packed, Reply, failed
from counterplay.parallel.processes import on_processes
from counterplay.storage import sources
from counterplay.storage.secrets import scrubbed

PATIENCE = 600.0  # seconds to wait for a first worker, or for one to come back

_PROCESS = uuid.uuid4().hex
_installing = threading.Lock()
_installed: dict[str, tuple[str, tempfile.TemporaryDirectory[str]]] = {}  # in a worker, by module


def on_cluster(
    calls: Iterable[tuple[int, Packed]],
    address: str,
    timeout: float | None,
    owner: str,
    modules: Iterable[str],
) -> Generator[tuple[int, Reply], None, None]:
    """Yield each call's number and reply as it finishes.

    Args:
        owner: The pool. A worker imports the modules that it is sent anew for each.
        modules: Those that the calls import by name.
    """
    name, client = f"scheduler={scrubbed(address)!r}", _connect(address)
    death = importlib.import_module("distributed").KilledWorker
    version, calls = metadata.version("counterplay"), iter(calls)
    running: dict[object, int] = {}
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()

    @functools.cache
    def luggage(pickled: frozenset[str]) -> tuple[list[str], dict[str, bytes]]:
        needed = {*modules, *filter(sources.is_local, pickled)} - {"__main__"}
        return sorted(filter(sources.exists, needed)), sources.single_files(needed)

    try:
        pause, had_worker = min(PATIENCE, 1), time.monotonic()
        while True:
            if client.status != "running":
                raise ConnectionError("the connection has closed")
            if threads := sum(client.nthreads().values()):
                had_worker = time.monotonic()
            elif time.monotonic() - had_worker > PATIENCE:
                raise ValueError(f"{name} had no worker for {PATIENCE:g} s")
            # A backlog keeps every thread busy, and tells a cluster that scales to grow.
            for number, packed in itertools.islice(calls, max(2 * threads + 2 - len(running), 0)):
                about = _PROCESS, owner, version, *luggage(packed.modules)
                parcel = pickle.dumps(_Parcel(_serve, packed, timeout, *about))
                future = client.submit(pickle.loads, parcel, pure=False)
                running[future] = number
                future.add_done_callback(finished.put)
            if not running:
                return
            with suppress(queue.Empty):
                future = finished.get(timeout=pause)
                try:
                    reply = pickle.loads(future.result(pause))
                except death:
                    reply = Reply(DIED)
                except TimeoutError:  # the result is large, or was lost and is being made again
                    if future.status != "finished":
                        finished.put(future)
                        continue
                    reply = pickle.loads(future.result(PATIENCE))
                yield running.pop(future), reply
    except (CancelledError, OSError) as error:
        raise ValueError(f"{name} was lost before the work was done: {error}") from None
    except ImportError as error:
        raise ValueError(f"the workers of {name} need counterplay {version}: {error}") from None
    finally:
        client.close()


class _Parcel:
    """A call that is made by unpickling it. So a scheduler sees bytes, and needs none of ours."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self.function, self.arguments = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise ValueError(
            "a scheduler needs Dask: install counterplay with its dask extra"
        ) from None
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise ValueError(scrubbed(f"scheduler={address!r} cannot be reached: {error}")) from None


def _serve(
    packed: Packed,
    timeout: float | None,
    sender: str,
    owner: str,
    version: str,
    modules: list[str],
    files: Mapping[str, bytes],
) -> bytes:
    if (found := metadata.version("counterplay")) != version:
        return failed(ValueError(f"the cluster has counterplay {found}, not {version}"))
    with _installing:
        for name, source in files.items() if sender != _PROCESS else ():
            _install(name, source, owner)
    for name in modules:
        if reason := packed.cannot_import(name):
            return failed(
                ValueError(
                    f"the cluster cannot import {name}: {reason}. It is sent your modules of one "
                    "file; a package must be installed there"
                )
            )
    if timeout is None:
        return packed.make()
    [(_, reply)] = on_processes([(0, packed)], 1, timeout, owner)
    return cloudpickle.dumps(reply)


def _install(name: str, source: bytes, owner: str) -> None:
    """Make this source the module of that name, in place of any that the worker has."""
    held_for, former = _installed.get(name, (None, None))
    if held_for != owner:
        if former:
            sys.path.remove(former.name)
        _installed[name] = owner, (folder := tempfile.TemporaryDirectory())
        Path(folder.name, f"{name}.py").write_bytes(source)
        sys.path.insert(0, folder.name)
        sys.modules.pop(name, None)
