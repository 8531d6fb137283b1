"""An audit as a page and two tables."""

from pathlib import Path

from counterplay.analysis.clicks import figures
from counterplay.analysis.clicks.findings import Audit
from counterplay.analysis.clicks.wording import (
    equilibria,
    rule,
    settings,
    table,
    vendor_table,
    verdict,
)
from counterplay.evaluation import plotting
from counterplay.evaluation.folders import check_own_files, page_mark
from counterplay.evaluation.report import render, spreadsheet
from counterplay.storage.files import write_atomically
from counterplay.storage.paths import FilePath

_MAX_ROWS = 500


def check_folder(out: FilePath) -> None:
    """Refuse a folder in which the report would overwrite another's file."""
    marks = {"summary.csv": """start,"?rate_""", "vendors.csv": "vendor,mean,desired_rate,present_"}
    check_own_files(out, {"report.html": page_mark("counterplay audit"), **marks})


def write_audit(audit: Audit, out: FilePath) -> None:
    """Write `report.html`, `summary.csv` and `vendors.csv`."""
    check_folder(out)
    write_atomically(Path(out, "summary.csv"), spreadsheet(audit.summary()))
    write_atomically(Path(out, "vendors.csv"), spreadsheet(audit.vendors()))
    lies = audit.finding.lies.values()
    wanted = {
        figures.overview: bool(lies),
        figures.responses: any(len(lie.scan) for lie in lies),
        figures.courses: bool(lies and (audit.profiles or audit.periods)),
    }
    page = render(
        "audit.html",
        __package__,
        audit=audit,
        verdict=verdict(audit),
        rule=rule(audit),
        equilibria=equilibria(audit),
        settings=settings(audit),
        vendors=vendor_table(audit, _MAX_ROWS),
        starts=table(audit),
        pictures={draw.__name__: plotting.png(draw(audit)) for draw in wanted if wanted[draw]},
    )
    write_atomically(Path(out, "report.html"), page)
