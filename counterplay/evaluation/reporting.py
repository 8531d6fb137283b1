"""The one report writer: a folder with `report.html`, and spreadsheets and figures beside it."""

import base64
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pandas as pd

from counterplay.evaluation.settings import readable
from counterplay.evaluation.store import Store
from counterplay.evaluation.tables import interval, number, printable
from counterplay.storage.files import write_atomically
from counterplay.storage.paths import FilePath

_OPENING = 1 << 20  # bytes of a file that are matched against its pattern


@dataclass(frozen=True)
class Report:
    """One kind of report. A folder holds one kind, and no file from elsewhere is overwritten.

    Attributes:
        title: The page's title, which tells this kind's `report.html` from any other.
        package, template: Where the page's Jinja template is. It extends `page.html`.
        openings: For each file beside the page, a regular expression for how that file starts.
        shows_runs: Whether it reports the runs of an evaluation. No other kind may join those.
    """

    title: str
    package: str
    template: str
    openings: Mapping[str, str]
    shows_runs: bool = False

    def prepare(self, out: FilePath) -> None:
        """Make the folder, or refuse it. Call this before the work that is to be reported."""
        if not self.shows_runs and Store(out).runs.names():
            raise ValueError(
                f"out={os.fspath(out)!r} holds an evaluation, whose report would be lost"
            )
        page = rf"(?s)<!DOCTYPE html>.{{,300}}<title>{self.title}</title>"
        refuse_foreign_files(out, {"report.html": page, **self.openings})
        try:
            os.makedirs(out, exist_ok=True)
            tempfile.TemporaryFile(dir=out).close()
        except OSError as error:
            raise ValueError(
                f"out={os.fspath(out)!r} cannot be used as a folder: {error.strerror}"
            ) from None

    def write(
        self, out: FilePath, files: Mapping[str, bytes | pd.DataFrame], **values: object
    ) -> None:
        """Write the `files`, each table as CSV, and then the page, which escapes `values`."""
        self.prepare(out)
        for name, content in {**files, "report.html": self._page(values)}.items():
            data = content if isinstance(content, bytes) else _spreadsheet(content)
            write_atomically(Path(out, name), data)

    def _page(self, values: Mapping[str, object]) -> bytes:
        folders = [jinja2.PackageLoader(name, ".") for name in (self.package, __package__)]
        pages = jinja2.Environment(
            loader=jinja2.ChoiceLoader(folders),
            autoescape=True,
            extensions=["jinja2.ext.do"],
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters.update(number=number, interval=interval, printable=printable, image=_data_url)
        return readable(pages.get_template(self.template).render(values, kind=self.title)).encode()


def refuse_foreign_files(out: FilePath, openings: Mapping[str, str]) -> None:
    """Refuse a folder in which a file of one of these names does not start with its pattern."""
    for name, opening in openings.items():
        if (path := Path(out, name)).is_file():
            with path.open("rb") as file:
                if re.match(opening.encode(), file.read(_OPENING)):
                    continue
        if path.exists():
            raise ValueError(
                f"out={os.fspath(out)!r} holds a {name} from elsewhere, which would be lost: "
                "move it, or choose another folder"
            )


def _spreadsheet(table: pd.DataFrame) -> bytes:
    return table.map(_as_text).rename(columns=_as_text).to_csv(index=False).encode()


def _as_text(cell: object) -> object:
    """Keep a user's text from acting as a spreadsheet's formula or a terminal's control code."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
