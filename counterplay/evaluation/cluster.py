"""Calls on a Dask cluster, whose workers are sent the user's agents and single-file modules."""

import hashlib
import importlib
import itertools
import pickle
import queue
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, Self, TypeVar

import cloudpickle

from counterplay import registry
from counterplay.agents.processes import Parcel, dask_client
from counterplay.evaluation.parallel import call_with, users_agents
from counterplay.evaluation.provenance import single_files

Key = TypeVar("Key")

_PROCESS = uuid.uuid4().hex
_installing = threading.Lock()
_installed: dict[str, tuple[bytes, tempfile.TemporaryDirectory[str]]] = {}


class Cluster:
    """A connection to a scheduler, to use in a `with` statement.

    Args:
        modules: The user's modules that the calls need.
        patience: The seconds to wait for a first worker, or for one to come back.
    """

    def __init__(self, address: str, modules: Iterable[str], patience: float) -> None:
        self.address, self.modules, self.patience = address, sorted(modules), patience
        self.luggage = _PROCESS, users_agents(), single_files(self.modules)
        self.client = dask_client(address)
        self.death = importlib.import_module("distributed").KilledWorker

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def check_workers(self) -> None:
        """Wait for a worker, and refuse one with another version or without a module."""
        probe = partial(_check_worker, metadata.version("counterplay"), self.modules)
        try:
            list(self.run([(None, probe)]))
        except ImportError as error:
            raise ValueError(
                f"the workers of scheduler={self.address!r} need counterplay installed: {error}"
            ) from None

    def run(
        self, calls: Iterable[tuple[Key, Callable[[], Any]]]
    ) -> Iterator[tuple[Key, tuple[Any, set[str]] | None]]:
        """Yield each key with what `call_with` gives, or with None if the call's worker died."""
        running: dict[object, Key] = {}
        calls, finished = iter(calls), queue.SimpleQueue[Any]()
        while True:
            # A backlog keeps every thread busy, and tells a cluster that scales to grow.
            room = 2 * sum(self.client.nthreads().values()) + 2 - len(running)
            for key, call in itertools.islice(calls, max(room, 0)):
                parcel = Parcel(_unpack, *self.luggage, cloudpickle.dumps(call))
                future = self.client.submit(pickle.loads, pickle.dumps(parcel), pure=False)
                running[future] = key
                future.add_done_callback(finished.put)
            if not running:
                return
            future = self._await(lambda seconds: finished.get(timeout=seconds))
            try:  # a result that is lost with its worker is made again, which takes a worker
                result = self._await(future.result)
            except self.death:
                result = None
            yield running.pop(future), result

    def _await(self, get: Callable[[float], Any]) -> Any:
        """What `get(seconds)` gives, for as long as there is a worker or hope of one."""
        idle, pause = 0.0, min(self.patience, 5)
        while idle < self.patience:
            began = time.monotonic()
            try:
                return get(pause)
            except (queue.Empty, TimeoutError):
                if time.monotonic() - began < pause / 2:  # the call's own error, and no wait's
                    raise
                idle = 0 if self.client.nthreads() else idle + pause
        raise ValueError(f"scheduler={self.address!r} had no worker for {self.patience} s")


def _unpack(
    sender: str, agents: list[registry.AgentRow], modules: Mapping[str, bytes], call: bytes
) -> tuple[Any, set[str]]:
    if sender != _PROCESS:
        with _installing:
            for name, source in modules.items():
                _install(name, source)
    return call_with(agents, lambda: pickle.loads(call)())


def _install(name: str, source: bytes) -> None:
    """Make this source the module of that name, in place of any that the worker has."""
    checksum, (held, former) = hashlib.sha256(source).digest(), _installed.get(name, (None, None))
    if checksum != held:
        if former:
            sys.path.remove(former.name)
        _installed[name] = checksum, (folder := tempfile.TemporaryDirectory())
        Path(folder.name, f"{name}.py").write_bytes(source)
        sys.path.insert(0, folder.name)
        sys.modules.pop(name, None)


def _check_worker(version: str, modules: list[str]) -> None:
    if (found := metadata.version("counterplay")) != version:
        raise ValueError(f"the cluster has counterplay {found}, not {version}")
    for name in modules:
        try:
            importlib.import_module(name)
        except Exception as error:  # importing runs the user's code, which may raise anything
            raise ValueError(
                f"the cluster cannot import {name}: {error}. It is sent a module of one file; a "
                "package, and whatever the file imports, must be installed there"
            ) from None
