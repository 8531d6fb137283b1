"""Calls in this machine's processes.

Each process is a loky executor of one worker, so its death is known to belong to its one call.
Unlike `multiprocessing`, loky does not run the user's script again in a worker.
"""

import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import loky
import psutil

from counterplay.parallel.calls import Packed, Reply
from counterplay.parallel.deadlines import cause_of_death, ending_after
from counterplay.storage import sources

_IDLE_SECONDS = 300  # after which a waiting worker ends
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")

_waiting: list["_Worker"] = []
_waiting_lock = threading.Lock()
_modules_seen: set[str] = set()  # in a worker


class _Worker:
    """A process, which later pools use again unless it has imported a module that may be edited.

    Attributes:
        surroundings: The folder, the import path and the environment that it started in.
        owner: The pool for which it imported such a module.
    """

    def __init__(self, surroundings: object, threads: int) -> None:
        self.surroundings, self.owner = surroundings, ""
        multiprocessing.current_process().daemon = False  # or a Dask worker could start none
        self.executor = loky.ProcessPoolExecutor(
            max_workers=1,
            timeout=_IDLE_SECONDS,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
            env={name: os.environ.get(name, str(threads)) for name in _THREAD_LIMITS},
        )

    def stop(self) -> None:
        self.executor.shutdown(kill_workers=True)


def on_processes(
    calls: Iterable[tuple[int, Packed]], count: int, timeout: float | None, owner: str
) -> Generator[tuple[int, Reply], None, None]:
    """Yield each call's number and reply as it finishes, from up to `count` processes."""
    threads = max(loky.cpu_count() // count, 1)
    surroundings = os.getpid(), os.getcwd(), list(sys.path), dict(os.environ), threads
    idle, calls = _take_waiting(surroundings, owner), iter(calls)
    running: dict[Future[tuple[bytes, bool]], tuple[int, _Worker]] = {}

    def fill(folder: str) -> None:
        while len(running) < count and (following := next(calls, None)):
            request = _serve, following[1], timeout, Path(folder, str(following[0]))
            while True:
                worker = idle.pop() if idle else _Worker(surroundings, threads)
                with suppress(loky.BrokenProcessPool):  # it died while it waited
                    running[worker.executor.submit(*request)] = following[0], worker
                    break

    with tempfile.TemporaryDirectory() as folder:
        try:
            fill(folder)
            while running:
                future = wait(running, return_when=FIRST_COMPLETED).done.pop()
                number, worker = running.pop(future)
                try:
                    answer, has_imported = future.result()
                except loky.BrokenProcessPool:
                    worker.stop()
                    reply = Reply(cause_of_death(timeout, Path(folder, str(number))))
                else:
                    worker.owner = owner if has_imported else worker.owner
                    idle.append(worker)
                    reply = pickle.loads(answer)
                fill(folder)
                yield number, reply
        finally:
            for _, worker in running.values():
                worker.stop()
            _leave_waiting(idle)


def _take_waiting(surroundings: object, owner: str) -> list[_Worker]:
    """The waiting workers that are as new ones would be. The others are stopped."""
    with _waiting_lock:
        found, _waiting[:] = list(_waiting), []
    fit = [
        each for each in found if each.surroundings == surroundings and each.owner in ("", owner)
    ]
    for worker in found:
        if worker not in fit:
            worker.stop()
    return fit


def _leave_waiting(workers: list[_Worker]) -> None:
    if multiprocessing.parent_process():  # which would wait for its children before it could end
        for worker in workers:
            worker.stop()
    else:
        with _waiting_lock:
            _waiting.extend(workers)


def _serve(packed: Packed, timeout: float | None, stacks: Path) -> tuple[bytes, bool]:
    """The reply, and whether the worker has now imported a module that the user may edit."""
    importlib.invalidate_caches()
    reply = packed.make(partial(ending_after, timeout, stacks) if timeout else nullcontext)
    stacks.unlink(missing_ok=True)
    new = set(sys.modules) - _modules_seen
    _modules_seen.update(new)
    return reply, any(map(sources.is_local, set(map(sources.top_level, new))))


def _follow_parent(parent: int) -> None:
    """In a worker: leave interrupts to the parent, and end when it does, however it ends."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
