"""Put a log's rows in time order and cut them into phases."""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from numbers import Real

import numpy as np

from counterplay.core.checks import Floats, Integers, shown

# A date whose digits alone do not say which part is the day: 01/02/2024, 1-2-24.
_SHORT_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_HAS_YEAR = re.compile(r"\d{4}|\d[- ][A-Za-z]{3}[- ]\d\d")
_FULL_YEAR = re.compile(r"(?<![\d.])\d{4}|\.\d{4}(?!\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_COMPACT = re.compile(r"(1[5-9]|2[01])\d\d(0[1-9]|1[0-2])[0-3]\d")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_FIX = "write dates as YYYY-MM-DD"

Place = Callable[[int], str]  # where the text at an index stands


def read(texts: Sequence[str], place: Place) -> tuple[Floats, bool]:
    """Numbers that sort as the times do, and whether they are dates. The first text says which."""
    if "" in texts:
        raise ValueError(f"{place(texts.index(''))}: the time is empty")
    if all(map(_COMPACT.fullmatch, texts)):
        with suppress(ValueError):
            return _dates(texts, place), True
    if math.isfinite(_number(texts[0])):
        return _numbers(texts, place), False
    if all(map(_ISO.match, texts)):
        import pandas as pd

        with suppress(ValueError):  # and then the slow way names the line
            moments = pd.to_datetime(np.array(texts, object), format="ISO8601", utc=True)
            return moments.as_unit("us").asi8 / 1e6, True
    return _dates(texts, place), True


def span(name: str, moment: object, dated: bool) -> tuple[float, float]:
    """The first and the last time that a user's year, month, day, instant or number stands for."""
    import pandas as pd

    text = str(moment).strip()
    if not dated:
        if not math.isfinite(value := _number(text)):
            raise ValueError(f"the log's times are numbers, so {name} must be one, got {text!r}")
        return value, value
    if isinstance(moment, str | Real) and re.fullmatch(r"\d{4}(-\d\d)?", text):
        with suppress(ValueError):
            period = pd.Period(text)
            return period.start_time.timestamp(), (period + 1).start_time.timestamp() - 1e-5
    first = float(_dates([text], lambda _: name)[0])
    return first, first + (0 if ":" in text else 86_400 - 1e-5)


def cut(times: Floats, phases: int, counts: Floats | None = None) -> list[Integers]:
    """The rows of each phase. Every cut is at the change of time nearest to an equal split.

    Args:
        counts: How many comparisons each row stands for.
    """
    order = np.argsort(times)
    changes = np.flatnonzero(np.diff(times[order])) + 1
    if len(changes) < phases - 1:
        raise ValueError(
            f"{phases:,} phases need as many different times, but there are {len(changes) + 1:,}"
        )
    totals = np.arange(1, len(times) + 1) if counts is None else counts[order].cumsum()
    targets, before = np.arange(1, phases) * totals[-1] / phases, totals[changes - 1]
    nearest = np.searchsorted((before[:-1] + before[1:]) / 2, targets)
    # Where cuts coincide, move them apart, so that no phase is empty.
    earlier = np.arange(phases - 1)
    spare = np.maximum.accumulate(nearest - earlier).clip(max=len(changes) - len(earlier))
    return np.split(order, changes[earlier + spare])


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _numbers(texts: Sequence[str], place: Place) -> Floats:
    values = np.fromiter(map(_number, texts), float, len(texts))
    for at in np.flatnonzero(~np.isfinite(values))[:1]:
        cause = f"the first time is a plain number, but {shown(texts[at])} is not"
        raise ValueError(f"{place(at)}: {cause}")
    commas = [text for text in texts if "," in text]
    if commas and all(map(_THOUSANDS.fullmatch, commas)):
        raise ValueError(
            f"{place(texts.index(commas[0]))}: the comma in the time {shown(commas[0])} could mark "
            "decimals or thousands; write numbers with a decimal point and no commas"
        )
    return values


def _dates(texts: Sequence[str], place: Place) -> Floats:
    short = {at: match[0] for at, text in enumerate(texts) if (match := _SHORT_DATE.search(text))}
    firsts: dict[str, int] = {}
    for at, day in short.items():
        firsts.setdefault(day, at)
    days, values = _settle(firsts, place), np.empty(len(texts))
    years: dict[int, int] = {}  # those that were written with two digits, and where first
    for at, text in enumerate(texts):
        try:
            moment = _moment(text.replace(short[at], days[short[at]]) if at in short else text)
            values[at] = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            raise ValueError(f"{place(at)}: the time {shown(text)} is not a date; {_FIX}") from None
        if not _FULL_YEAR.search(short.get(at, text)):
            years.setdefault(moment.year, at)
    if years:
        _check_century(years, texts, place)
    return values


def _check_century(years: dict[int, int], texts: Sequence[str], place: Place) -> None:
    """Two-digit years are in order only if no other choice of centuries brings them closer."""
    ordered = sorted(years)
    at = years[ordered[-1]]
    cause = f"{place(at)}: the century of {shown(texts[at])} is ambiguous"
    if np.diff(ordered).max(initial=0) >= ordered[0] + 100 - ordered[-1]:
        raise ValueError(f"{cause}; {_FIX}")
    if ordered[-1] > date.today().year:
        warnings.warn(f"{cause}, and it is read as {ordered[-1]}; {_FIX}", RuntimeWarning, 2)


def _settle(firsts: dict[str, int], place: Place) -> dict[str, str]:
    """Rewrite short dates as YYYY-MM-DD, in the one order of parts that fits them all."""
    orders = ["dmy", "mdy", "ymd"]
    for text, at in firsts.items():
        if not (orders := [order for order in orders if _day(text, order)]):
            cause = f"{shown(text)} is not a date in the column's format"
            raise ValueError(f"{place(at)}: {cause}; {_FIX}")
    for text, at in firsts.items():
        if len(readings := sorted({_day(text, order) for order in orders})) > 1:
            cause = f"the date {shown(text)} could be {' or '.join(readings)}"
            raise ValueError(f"{place(at)}: {cause}; {_FIX}")
    return {text: _day(text, orders[0]) for text in firsts}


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
