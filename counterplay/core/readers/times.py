"""Put a log's rows in time order and cut them into phases."""

import math
import re
from datetime import UTC, date, datetime

import numpy as np

from counterplay.core.checks import Floats, Integers, shown
from counterplay.core.readers.files import fault

# A date whose digits alone do not say which part is the day: 01/02/2024, 1-2-24.
_SHORT_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_HAS_YEAR = re.compile(r"\d{4}|\d[- ][A-Za-z]{3}[- ]\d\d")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_FIX = "write dates as YYYY-MM-DD"


def parse(times: list[tuple[int, str]]) -> Floats:
    """Numbers that sort as the times do. The first says whether all are numbers or dates."""
    lines: dict[str, int] = {}
    for line, text in times:
        lines.setdefault(text, line)
    if "" in lines:
        raise fault(lines[""], "the time is empty")
    values = _numbers(lines) if math.isfinite(_number(times[0][1])) else _dates(lines)
    return np.array([values[text] for _, text in times])


def cut(times: Floats, phases: int) -> list[Integers]:
    """The rows of each phase. Every cut is at the change of time nearest to an equal split."""
    order = np.argsort(times)
    changes = np.flatnonzero(np.diff(times[order])) + 1
    if len(changes) < phases - 1:
        raise ValueError(
            f"{phases:,} phases need as many different times, but there are {len(changes) + 1:,}"
        )
    targets = np.arange(1, phases) * len(times) / phases
    nearest = np.searchsorted((changes[:-1] + changes[1:]) / 2, targets)
    # Where cuts coincide, move them apart, so that no phase is empty.
    earlier = np.arange(phases - 1)
    spare = np.maximum.accumulate(nearest - earlier).clip(max=len(changes) - len(earlier))
    return np.split(order, changes[earlier + spare])


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _numbers(lines: dict[str, int]) -> dict[str, float]:
    values = {text: _number(text) for text in lines}
    for text, value in values.items():
        if not math.isfinite(value):
            raise fault(lines[text], f"the first time is a plain number, but {shown(text)} is not")
    commas = [text for text in lines if "," in text]
    if commas and all(map(_THOUSANDS.fullmatch, commas)):
        raise fault(
            lines[commas[0]],
            f"the comma in the time {shown(commas[0])} could mark decimals or thousands; "
            "write numbers with a decimal point and no commas",
        )
    return values


def _dates(lines: dict[str, int]) -> dict[str, float]:
    short = {text: match[0] for text in lines if (match := _SHORT_DATE.search(text))}
    first_lines: dict[str, int] = {}
    for text, day in short.items():
        first_lines.setdefault(day, lines[text])
    days = _settle(first_lines)
    values = {}
    for text, line in lines.items():
        try:
            moment = _moment(
                text.replace(short[text], days[short[text]]) if text in short else text
            )
            values[text] = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            raise fault(line, f"the time {shown(text)} is not a date; {_FIX}") from None
    return values


def _settle(lines: dict[str, int]) -> dict[str, str]:
    """Rewrite short dates as YYYY-MM-DD, in the one order of parts that fits them all."""
    orders = ["dmy", "mdy", "ymd"]
    for text, line in lines.items():
        if not (orders := [order for order in orders if _day(text, order)]):
            raise fault(line, f"{shown(text)} is not a date in the column's format; {_FIX}")
    for text, line in lines.items():
        if len(readings := sorted({_day(text, order) for order in orders})) > 1:
            raise fault(line, f"the date {shown(text)} could be {' or '.join(readings)}; {_FIX}")
    return {text: _day(text, orders[0]) for text in lines}


def _day(text: str, order: str) -> str:
    """A short date read in the given order, or "" if it cannot be. With dots the day is first."""
    if "." in text and order != "dmy":
        return ""
    parts = dict(zip(order, re.split(r"[-/.]", text), strict=True))
    year = "%Y" if len(parts["y"]) == 4 else "%y"
    try:
        return date.isoformat(datetime.strptime("{y} {m} {d}".format(**parts), f"{year} %m %d"))
    except ValueError:
        return ""


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if not _HAS_YEAR.search(text):  # pandas would fill in what is missing from today's date.
            raise
    import pandas as pd

    return pd.Timestamp(text)
