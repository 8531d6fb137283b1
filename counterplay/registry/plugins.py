"""Installed packages that name, in an entry-point group, a module that registers when imported."""

import importlib
import sys
import warnings
from importlib import metadata

from counterplay.registry import added

GROUP = "counterplay.plugins"

_postponed: list[metadata.EntryPoint] = []


def load() -> None:
    """Import each. One that is broken is named in a warning, and stops nothing else."""
    for entry in sorted(metadata.entry_points(group=GROUP), key=lambda entry: entry.name):
        # A package that is itself importing counterplay is only half there, and may fail for that.
        under_way = entry.value.partition(".")[0] in sys.modules
        if error := _failure(entry):
            if under_way:
                _postponed.append(entry)
            else:
                _warn(entry, error)


def finish_loading() -> None:
    """Try again those that were only half there."""
    while _postponed:
        entry = _postponed.pop(0)
        with added.lent():
            if error := _failure(entry):
                _warn(entry, error)


def _failure(entry: metadata.EntryPoint) -> BaseException | None:
    try:
        if ":" in entry.value:
            raise ValueError("the entry point must name a module, and nothing in it")
        importlib.import_module(entry.value)
    except (Exception, SystemExit) as error:
        return error
    return None


def _warn(entry: metadata.EntryPoint, error: BaseException) -> None:
    owner = f" of {entry.dist.name}" if entry.dist else ""
    message = f"the counterplay plug-in {entry.name!r} ({entry.value}){owner} cannot be loaded"
    warnings.warn(f"{message}: {type(error).__name__}: {error}", RuntimeWarning, stacklevel=2)
