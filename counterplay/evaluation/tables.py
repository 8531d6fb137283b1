"""Figures as text, and rows of text as LaTeX."""

import math
from collections.abc import Sequence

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


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is."""
    return "".join(each if each.isprintable() else " " for each in text).translate(_LATEX)


def latex_estimate(mean: float, high: float) -> str:
    """A mean, with half the width of its interval."""
    if math.isnan(mean):
        return "--"
    parts = [mean] if math.isnan(high) else [mean, high - mean]
    text = r" \pm ".join(number(part).replace(",", "{,}") for part in parts)
    return "${}$".format(text.replace("e-", r"\mathrm{e}{-}").replace("inf", r"\infty"))


def latex_table(rows: Sequence[Sequence[str]], names: int) -> str:
    """A `tabular` for booktabs, of cells that are LaTeX already. The first columns hold `names`."""
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    columns = "l" * names + "r" * (len(rows[0]) - names)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
