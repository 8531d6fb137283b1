"""Keeps a report from overwriting a file that was not written for it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

_OPENING = 1 << 20  # bytes that are searched for a mark


def check_own_files(out: str | os.PathLike[str], marks: Mapping[str, str]) -> None:
    """Refuse a folder in which a file of one of these names does not open with its pattern."""
    for name, mark in marks.items():
        if (path := Path(out, name)).is_file():
            with path.open("rb") as file:
                if re.match(mark.encode(), file.read(_OPENING)):
                    continue
        if path.exists():
            raise ValueError(
                f"out={os.fspath(out)!r} holds a {name} from elsewhere, which would be lost: "
                "move it, or choose another folder"
            )


def page_mark(title: str) -> str:
    """The pattern of a page of ours."""
    return rf"(?s)<!DOCTYPE html>.{{,300}}<title>{title}</title>"
