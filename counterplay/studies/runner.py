"""Running studies by name."""

import importlib
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from counterplay import registry
from counterplay.core import checks
from counterplay.core.progress import job_count
from counterplay.evaluation import plotting
from counterplay.evaluation.store import Store
from counterplay.studies.lab import Lab
from counterplay.studies.records import Study, save, write_report


def reproduce(
    names: Iterable[str],
    out: str | os.PathLike[str],
    quick: bool = False,
    n_jobs: int = -1,
    progress: bool | None = None,
) -> Iterator[Study]:
    """Run the named studies, or else all, and yield each once it is in `out` and in the report."""
    rows, n_jobs = {row.name: row for row in registry.STUDIES}, job_count(n_jobs)
    Store(out).check_unused()
    for name in [checks.choice("study", name, rows) for name in names] or rows:
        folder, started = Path(out, name), time.perf_counter()
        Store(folder).create()
        module = importlib.import_module(f"counterplay.studies.{rows[name].module}")
        findings = module.run(Lab(folder, quick, n_jobs, progress))
        study = Study(
            name=name,
            title=rows[name].title,
            method=[" ".join(part.split()) for part in str(module.__doc__).split("\n\n")[1:]],
            setting=findings.setting,
            quick=quick,
            seconds=time.perf_counter() - started,
            claims=findings.claims,
            captions=list(findings.figures),
            table=findings.table or [],
        )
        save(study, map(plotting.png, findings.figures.values()), folder)
        write_report(out)
        yield study
