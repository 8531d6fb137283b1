"""A time limit within a worker, which ends its process. Nothing less stops compiled code."""

import faulthandler
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from counterplay.parallel.calls import DIED, Lost


@contextmanager
def ending_after(seconds: float, stacks: Path) -> Iterator[None]:
    """At the limit, write each thread's stack to a file and exit. Compiling is not counted."""
    from counterplay.kernels.compiling import on_compiling

    left, since = seconds, 0.0

    def resume() -> None:
        nonlocal since
        since = time.monotonic()
        faulthandler.dump_traceback_later(max(left, 1e-3), exit=True, file=file)

    def pause() -> None:
        nonlocal left
        faulthandler.cancel_dump_traceback_later()
        left -= time.monotonic() - since

    with stacks.open("w") as file, on_compiling(pause, resume):
        resume()
        try:
            yield
        finally:
            pause()


def cause_of_death(seconds: float | None, stacks: Path) -> Lost:
    """Whether a process ended itself at its limit, and where, or died of something else."""
    text = stacks.read_text(errors="replace") if stacks.exists() else ""
    if not text:
        return DIED
    place = re.search(r'File "(.*)", (line \d+)', text.rpartition("Thread 0x")[2])
    where = f" ({os.path.basename(place[1])}, {place[2]})" if place else ""
    return Lost("timeout", f"timeout: it was stopped after {seconds:g} s{where}", text)
