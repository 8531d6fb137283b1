"""The public readers, which choose a format by a file's suffix and header."""

from pathlib import Path

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.dueling.preferences import Preferences
from counterplay.core.paths import FilePath
from counterplay.core.readers import files, logs, matrices, preflib, times
from counterplay.core.readers.wins import from_wins

UNRANKED = ("skip", "last")
UNSEEN = ("error", "tie", "bradley-terry")

PREFLIB = (".soc", ".soi", ".toc", ".toi")
TABLES = (".csv", ".tsv", ".txt")
JSON_LINES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (*PREFLIB, *TABLES, *JSON_LINES, ".npy")

MAX_PHASES = 10_000
MAX_PHASE_ENTRIES = 50_000_000


def read_preferences(path: FilePath, unranked: str = "skip", unseen: str = "error") -> Preferences:
    """Read PrefLib orders, a square matrix or a log of comparisons. A tie is half a win.

    Args:
        path: The file. Its suffix gives the format.
        unranked: For the items a ballot omits. "skip" leaves them out of its comparisons;
            "last" ties them below the rest.
        unseen: For pairs never compared. "error" refuses them, "tie" gives them 1/2 and
            "bradley-terry" predicts them from the other pairs. Their `counts` stay 0.

    Raises:
        ValueError: Naming the file, the line and the cause.
    """
    checks.choice("unranked", unranked, UNRANKED)
    checks.choice("unseen", unseen, UNSEEN)
    with files.reading(path, SUFFIXES) as file:
        suffix = file.suffix.lower()
        if suffix == ".npy":
            return matrices.from_npy(file)
        lines = files.lines(file)
        if suffix in PREFLIB:
            complete = suffix in (".soc", ".toc")
            return from_wins(*preflib.tally(lines, complete, unranked), unseen)
        if log := _log(file, lines):
            return from_wins(log.names, log.wins(), unseen)
        return matrices.from_table(lines)


def read_phases(
    path: FilePath, phases: int, unseen: str = "error"
) -> tuple[list[Preferences], Floats]:
    """Cut a log with a time column into consecutive parts of about equal size.

    Comparisons made at the same time stay together, and every part has all the log's arms.
    `unseen` is as in `read_preferences`, and applies to each part alone.

    Returns:
        The parts in time order, and the share of the comparisons in each.
    """
    phases = checks.integer("phases", phases, 1, MAX_PHASES)
    checks.choice("unseen", unseen, UNSEEN)
    with files.reading(path, SUFFIXES) as file:
        log = _log(file, files.lines(file)) if file.suffix.lower() in TABLES + JSON_LINES else None
        if log is None:
            raise ValueError(f"phases need a log with a time column and {logs.EXPECTED}")
        if phases * len(log.names) ** 2 > MAX_PHASE_ENTRIES:
            raise ValueError(
                f"{phases:,} phases of {len(log.names):,} arms pass the limit of "
                f"{MAX_PHASE_ENTRIES:,} matrix entries; ask for fewer phases"
            )
        groups = times.cut(times.parse(log.times()), phases)
        parts = []
        for phase, rows in enumerate(groups, 1):
            with files.blaming(f"phase {phase} of {phases}"):
                parts.append(from_wins(log.names, log.wins(rows), unseen))
        sizes = np.array([len(rows) for rows in groups])
        return parts, sizes / sizes.sum()


def _log(file: Path, lines: list[str]) -> logs.Log | None:
    return logs.from_json(lines) if file.suffix.lower() in JSON_LINES else logs.from_table(lines)
