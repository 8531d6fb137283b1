"""Figures and names as text, and rows of text as a table for the terminal or for LaTeX."""

import math
import re
from collections.abc import Sequence

from tabulate import DataRow, Line, TableFormat, tabulate

# Control characters, line breaks, changes of the writing direction, and bytes that are not UTF-8.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LATEX = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        **{letter: f"{{{letter}}}" for letter in "[]*"},  # a row's end would take them as its own
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def number(value: float) -> str:
    """A figure for a table: four significant digits, or all the digits before the point."""
    if math.isnan(value):
        return "–"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 9) + 0:.4g}"


def interval(low: float, high: float) -> str:
    """An interval for a table."""
    return "–" if math.isnan(low) else f"{number(low)} to {number(high)}"


def printable(text: str) -> str:
    """The text, with any control characters spelt out as in Python."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Rows in columns that are aligned in a terminal, where a Chinese character takes two cells."""
    return tabulate([map(printable, row) for row in rows], tablefmt="plain", disable_numparse=True)


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is."""
    return printable(text).translate(_LATEX)


def latex_estimate(mean: float, high: float) -> str:
    """A mean, with half the width of its interval."""
    if math.isnan(mean):
        return "--"
    parts = [mean] if math.isnan(high) else [mean, high - mean]
    text = r" \pm ".join(number(part).replace(",", "{,}") for part in parts)
    return "${}$".format(text.replace("e-", r"\mathrm{e}{-}").replace("inf", r"\infty"))


def latex_table(rows: Sequence[Sequence[str]], names: int) -> str:
    """A `tabular` for booktabs, of cells that are LaTeX already. The first columns hold `names`."""
    # The library's own "latex_booktabs" would escape the cells' mathematics and bold type.
    columns, row = "l" * names + "r" * (len(rows[0]) - names), DataRow("", " & ", r" \\")
    top, middle, bottom = (
        Line(text, "", "", "")
        for text in (
            f"\\begin{{tabular}}{{{columns}}}\n\\toprule",
            "\\midrule",
            "\\bottomrule\n\\end{tabular}",
        )
    )
    booktabs = TableFormat(top, middle, None, bottom, row, row, padding=0, with_header_hide=None)
    return tabulate(rows, "firstrow", booktabs, disable_numparse=True) + "\n"
