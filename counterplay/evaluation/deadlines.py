"""Calls with a time limit. They are made in a process of their own, which ends itself at the limit.

Nothing less stops a loop in compiled code. It is a plain subprocess, as a Dask worker may start no
other kind.
"""

import faulthandler
import os
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Callable
from typing import IO, Self, TypeVar

import cloudpickle

from counterplay.agents.processes import end_with_parent
from counterplay.kernels.compiling import on_compiling

Value = TypeVar("Value")

_START = "import sys; sys.path[:] = sys.argv[2:]; from {} import serve; serve(int(sys.argv[1]))"


class Watched:
    """A process that makes one call at a time, and is replaced when it has ended."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def call(self, function: Callable[[], Value], seconds: float) -> Value:
        """Its value, or a `TimeoutError` with where it stood, or a `ChildProcessError`."""
        request = cloudpickle.dumps((function, seconds))
        if self._process is None:
            command = [sys.executable, "-c", _START.format(__name__), str(os.getpid()), *sys.path]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        requests.write(request)
        requests.flush()
        if replies.read(1) == b"=":
            return pickle.load(replies)
        stacks = replies.read().decode(errors="replace")
        self.stop()
        if places := re.findall(r'File "(.*)", (line \d+)', stacks.rpartition("Thread 0x")[2]):
            where = f"{os.path.basename(places[0][0])}, {places[0][1]}"
            raise TimeoutError(f"it was stopped after {seconds:g} s ({where})", stacks)
        raise ChildProcessError

    def stop(self) -> None:
        """End the process."""
        process, self._process = self._process, None
        if process:
            with process:
                process.kill()


class _Alarm:
    """Writes each thread's stack to a file, and ends the process."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.left, self.since = file, 0.0, 0.0

    def resume(self) -> None:
        self.since = time.monotonic()
        faulthandler.dump_traceback_later(max(self.left, 1e-3), exit=True, file=self.file)

    def pause(self) -> None:
        faulthandler.cancel_dump_traceback_later()
        self.left -= time.monotonic() - self.since


def serve(parent: int) -> None:
    """Answer the calls on standard input. They print to standard error, and compile for free."""
    end_with_parent(parent)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    alarm = _Alarm(replies)
    while requests.peek(1):
        function, alarm.left = pickle.load(requests)
        alarm.resume()
        with on_compiling(alarm.pause, alarm.resume):
            value = function()
        alarm.pause()
        replies.write(b"=" + cloudpickle.dumps(value))
        replies.flush()
