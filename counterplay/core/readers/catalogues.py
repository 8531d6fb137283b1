"""A click-bandit's arms, from a table of vendors or from a log of impressions."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from counterplay.core.checks import Floats, Integers, shown
from counterplay.core.clicks.catalogue import MAX_VENDORS, Catalogue
from counterplay.core.clicks.utilities import Utility
from counterplay.core.readers import frames, numbers, texts
from counterplay.core.readers.frames import Column, Frame, TableLike

_OWNERS = ("name", "item", "vendor", "seller", "product", "arm")
_ROW_LABELS = ("id", "unnamed0", "")  # which name the vendors of a table, and the rows of a log
_PERHAPS_COUNTS = {"n", "weight", "weights", "frequency", "freq"}
SPELLINGS = {
    "name": (
        *(owner + ending for owner in _OWNERS for ending in ("", "name", "id")),
        *("names", "items", "vendors", "title", "sku", *_ROW_LABELS),
    ),
    "mean": ("mean", "means", "meanreward", "averagereward", "avgreward", "rewardmean", "mu", "μ"),
    "click_rate": ("clickrate", "clickrates", "ctr", "clickthroughrate", "rate"),
    "click": ("click", "clicked", "isclick", "isclicked", "clicks"),
    "reward": ("reward", "rewards", "postclickreward", "conversion", "converted"),
    "count": ("count", "impressions", "views", "shown", "pulls"),
}
EXPECTED = "the columns name and mean, or for a log item, click and reward"
_TOTALS = {"total", "totals", "grandtotal", "average"}
_WORDS = {"true": 1.0, "t": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "f": 0.0, "no": 0.0, "n": 0.0}

Arms = tuple[Floats, Floats | None, list[str] | None]  # means, click rates and names


def read_catalogue(
    source: TableLike, columns: Mapping[str, str] | None = None, utility: Utility | None = None
) -> Catalogue:
    """Read vendors from a table or a log, in a text, JSON or Parquet file or a DataFrame.

    A table has a row a vendor: its `name`, its `mean` reward after a click and, if it is known, its
    `click_rate`, or else its clicks (`click`) and impressions (`count`). A log has a row an
    impression: `name`, `click`, `reward` and perhaps a `count`. Its vendors, sorted by name, get
    their shares of clicks and their mean rewards. One with no click gets the mean of all clicks.

    Args:
        columns: The name of the column that has one of those roles, or None if none has.
        utility: The platform's. Without click rates, vendors have those that it desires.
    """
    given = frames.named_columns(columns, SPELLINGS)
    absent = {role for role, name in (columns or {}).items() if name in (None, "")}
    named = {role: name for role, name in given.items() if role not in absent}
    spellings = {role: names for role, names in SPELLINGS.items() if role not in absent}

    def roles(header: list[str]) -> dict[str, int]:
        return _layout(frames.locate(header, spellings, named), named, header, absent)

    with texts.opened(_with_named_index(source), lambda header: bool(roles(header))) as frame:
        if not (found := roles(frame.header)):
            raise frame.lacks(EXPECTED, named)
        _check_unused(frame.header, frames.locate(frame.header, spellings, named), found, given)
        cells = frame.read(found)
        if not len(next(iter(cells.values())).codes):
            raise ValueError("there are no rows below the header")
        means, rates, names = (_from_table if "mean" in cells else _from_log)(frame, cells)
        if len(means) < 2:
            raise ValueError("it has one vendor, and a catalogue needs two or more")
        return Catalogue(means, rates, utility, names)


def _with_named_index(source: Any) -> TableLike:
    """A Series holds means, and an index that is no mere row number may hold the names."""
    if not frames.is_frame(source):
        return source
    data = source.to_frame(source.name or "mean") if source.ndim == 1 else source
    is_unnamed = data.index.names == [None] and data.index.dtype.kind not in "iu"
    return data.rename_axis("") if is_unnamed else data


def _layout(
    found: dict[str, int], named: Mapping[str, str], header: list[str], absent: set[str]
) -> dict[str, int]:
    """The columns to read: those of a table, with a `mean`, those of a log, or none."""
    if not named.keys() <= found.keys():
        return {}
    has_totals = "mean" in named or {"mean", "count"} <= found.keys()
    if {"name", "click", "reward"} <= found.keys() and not has_totals:
        if "name" not in named and frames.key(header[found["name"]]) in _ROW_LABELS:
            return {}
        wanted = ["name", "click", "reward", "count"]
    else:
        if "mean" not in found and "reward" in found and "click" not in found:
            found["mean"] = found.pop("reward")
        may_lack_names = "name" in absent or len(found) == len(header)
        if "mean" not in found or not ("name" in found or may_lack_names):
            return {}
        prefers_counts = "click_rate" not in found or bool({"click", "count"} & named.keys())
        counted = prefers_counts and {"click", "count"} <= found.keys()
        wanted = ["name", "mean", *(["click", "count"] if counted else ["click_rate"])]
    return {role: found[role] for role in wanted if role in found}


def _check_unused(
    header: list[str], located: dict[str, int], used: dict[str, int], given: Mapping[str, str]
) -> None:
    """A column that was named must be read, and one that may matter is not left out in silence."""
    for role in given.keys() & located.keys():
        if located[role] not in used.values():
            needs = "a table takes click_rate, or both click and count; a log takes no click_rate"
            raise ValueError(f"columns names {shown(given[role])} for {role}, but {needs}")
    left = {frames.key(name): name for at, name in enumerate(header) if at not in used.values()}
    if "mean" in used:
        has_rates = bool({"click_rate", "count"} & used.keys())
        doubts = {"click_rate": set() if has_rates else set(SPELLINGS["click"])}
    else:
        doubts = {"name": set(SPELLINGS["name"]) - set(_ROW_LABELS), "count": _PERHAPS_COUNTS}
    for role in doubts.keys() - given.keys():
        for key in sorted(doubts[role] & left.keys()):
            advice = f"say which column is the {role} with columns={{{role!r}: name}}"
            _warn(f"the column {shown(left[key])} is left out; {advice}")


def _from_table(frame: Frame, cells: dict[str, Column]) -> Arms:
    names = None
    if "name" in cells:
        vendors, known = _vendors(frame, cells["name"])
        names = [known[vendor] for vendor in vendors[: len(known) + 1].tolist()]
        repeated = np.ones(len(vendors), bool)
        repeated[np.unique(vendors, return_index=True)[1]] = False
        advice = "a table has one row a vendor, and a log has the columns click and reward"
        frame.refuse(repeated, lambda row: f"{shown(names[row])} is there twice; {advice}")
        if frames.key(names[-1]) in _TOTALS:
            _warn(f"the row {shown(names[-1])} is read as a vendor; remove it, or else rename it")
    means, rates = _shares(frame, cells["mean"]), None
    if "click_rate" in cells:
        rates = _shares(frame, cells["click_rate"])
    elif "count" in cells:
        clicks, counts = _counts(frame, cells["click"]), _counts(frame, cells["count"])
        wrong = (clicks > counts) | (counts == 0)
        frame.refuse(wrong, lambda row: f"{clicks[row]:g} clicks in {counts[row]:g} impressions")
        rates = clicks / counts
    return means, rates, names


def _from_log(frame: Frame, cells: dict[str, Column]) -> Arms:
    (vendors, names), click, reward = (
        _vendors(frame, cells["name"]),
        cells["click"],
        cells["reward"],
    )
    counts = _counts(frame, cells["count"]) if "count" in cells else np.ones(len(vendors))
    clicks, rewards = _values(frame, click), _values(frame, reward)
    totals = (
        "for a table of totals, give columns for 'mean', the reward after a click, and 'click_rate'"
    )
    frame.refuse(
        (clicks != 0) & (clicks != 1),
        lambda row: f"{click.name} must be 0 or 1, got {shown(click.text(row))}; {totals}",
    )
    is_blank = reward.map(lambda text: text.casefold() in numbers.MISSING, bool)
    frame.refuse(
        (clicks == 0) & ~(is_blank | (rewards == 0)),
        lambda row: f"{reward.name} is {shown(reward.text(row))}, but there was no click",
    )
    rewards = np.where(clicks == 1, rewards, 0)
    _check_shares(frame, reward, rewards)
    pulls, clicked, earned = (
        np.bincount(vendors, counts * each, len(names)) for each in (1, clicks, rewards)
    )
    if not clicked.any():
        raise ValueError("the log has no click, so no mean reward can be estimated")
    if unclicked := [name for name, count in zip(names, clicked, strict=True) if not count]:
        _warn(f"{len(unclicked)} vendor(s) with no click get the overall mean: {shown(unclicked)}")
    means = np.full(len(names), earned.sum() / clicked.sum())
    np.divide(earned, clicked, out=means, where=clicked > 0)
    return means, clicked / np.where(pulls > 0, pulls, 1), names


def _vendors(frame: Frame, column: Column) -> tuple[Integers, list[str]]:
    """Each row's place among the sorted names, and those names."""
    (vendors,), names = frame.names([column], "vendor", MAX_VENDORS)
    frame.refuse(vendors < 0, lambda _: "the vendor has no name")
    return vendors, names


def _values(frame: Frame, column: Column) -> Floats:
    """`[row]`: a number, 1 for true and 0 for false, or else NaN."""
    values = numbers.column_values(column.texts, column.name, frame.separator)
    if "%" in column.name:
        values /= [1 if "%" in text else 100 for text in column.texts]
    words = [_WORDS.get(text.casefold(), np.nan) for text in column.texts]
    return np.where(np.isnan(values), words, values)[column.codes]


def _shares(frame: Frame, column: Column) -> Floats:
    _check_shares(frame, column, values := _values(frame, column))
    return values


def _check_shares(frame: Frame, column: Column, values: Floats) -> None:
    def cause(row: int) -> str:
        advice = "" if np.isnan(values[row]) else "; rescale the column"
        return f"{column.name} must be a number from 0 to 1, got {shown(column.text(row))}{advice}"

    frame.refuse(~((values >= 0) & (values <= 1)), cause)


def _counts(frame: Frame, column: Column) -> Floats:
    values = _values(frame, column)
    frame.refuse(
        ~(np.isfinite(values) & (values >= 0)),
        lambda row: f"{column.name} must be a count, got {shown(column.text(row))}",
    )
    return values


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=4)
