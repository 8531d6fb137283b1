"""Sweeps: environments, settings, agents and seeds, described in a TOML file."""

import itertools
import math
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from counterplay.core import checks
from counterplay.evaluation.results import Results
from counterplay.evaluation.runner import Comparison, compare
from counterplay.evaluation.settings import Experiment
from counterplay.play.naming import Agents, listed

STANDARD = Path(__file__).with_name("standard.toml")
MAX_SETTINGS = 10_000

_KEYS = ("env", "agents", "seeds", "episodes", "set", "grid")


def sweep(
    file: str | os.PathLike[str] = STANDARD,
    agents: Agents = (),
    *,
    only: Collection[str] = (),
    seeds: int | Iterable[int] | None = None,
    out: str | os.PathLike[str] | None = None,
    n_jobs: int = 1,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> list[Results]:
    """Run a sweep, by default the standard benchmark, and return the results of each setting.

    Args:
        agents: Your own, to run beside the file's in every setting. Named as for `evaluate`.
        only: Environment IDs. Other settings are left out.
        seeds: In place of the file's.
        out, n_jobs, scheduler, progress: As for `evaluate`.
    """
    added = listed(agents)
    entries = _entries(Path(file))
    names = [_bare(entry["env"]) for entry in entries]
    wanted = {
        checks.choice("environment of the sweep", _bare(name), dict.fromkeys(names))
        for name in ([only] if isinstance(only, str) else only)
    }
    comparisons: dict[str, Comparison] = {}
    for number, (name, entry) in enumerate(zip(names, entries, strict=True), 1):
        if wanted and name not in wanted:
            continue
        try:
            for arguments in _settings(entry, Path(file).parent):
                experiment = Experiment(entry["env"], arguments, entry.get("episodes", 1))
                if experiment.setting.key in comparisons:
                    raise ValueError(f"the setting {checks.shown(arguments)} appears twice")
                field = [*listed(entry.get("agents", [])), *added]
                chosen = entry.get("seeds", 10) if seeds is None else seeds
                comparisons[experiment.setting.key] = Comparison(experiment, field, chosen)
        except ValueError as error:
            raise ValueError(f"{file}, [[run]] {number} ({name}): {error}") from None
    return compare(list(comparisons.values()), out, n_jobs, progress=progress, scheduler=scheduler)


def _entries(file: Path) -> list[dict[str, Any]]:
    """The tables `[[run]]`, each with what the top of the file gives for all."""
    try:
        shared = _lower(tomllib.loads(file.read_text("utf-8-sig")), (*_KEYS, "run"))
        tables = shared.pop("run", [{}])
        entries = []
        for table in tables if isinstance(tables, list) else [tables]:
            entry = shared | _lower(table, _KEYS)
            for key in ("set", "grid"):
                entry[key] = _table(key, shared.get(key, {})) | _table(key, entry.get(key, {}))
            entries.append(entry)
        if not entries or not all(isinstance(entry.get("env"), str) for entry in entries):
            raise ValueError('each [[run]] needs an environment, such as env = "Bandit-v0"')
    except (OSError, ValueError) as error:
        raise ValueError(f"{file}: {getattr(error, 'strerror', None) or error}") from None
    return entries


def _settings(entry: dict[str, Any], folder: Path) -> Iterator[dict[str, Any]]:
    """The arguments at each point of the grid. A file is looked for beside the sweep's."""
    grid = entry["grid"]
    for name, values in grid.items():
        if not (isinstance(values, list) and values) or name in entry["set"]:
            raise ValueError(
                f"grid.{name} must be a list, and not in set too, got {checks.shown(values)}"
            )
    checks.integer("the size of the grid", math.prod(map(len, grid.values())), 1, MAX_SETTINGS)
    for point in itertools.product(*grid.values()):
        arguments = entry["set"] | dict(zip(grid, point, strict=True))
        yield {
            name: str(folder / value)
            if isinstance(value, str) and os.path.isfile(folder / value)
            else value
            for name, value in arguments.items()
        }


def _lower(table: object, known: Collection[str]) -> dict[str, Any]:
    given = _table("run", table)
    keys = {checks.choice("key", key.lower(), known): value for key, value in given.items()}
    if len(keys) < len(given):
        raise ValueError(f"a key appears twice among {', '.join(given)}")
    return keys


def _table(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a table, got {checks.shown(value)}")
    return value


def _bare(env_id: str) -> str:
    return re.split("[:/]", str(env_id))[-1]
