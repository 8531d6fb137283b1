"""An audit as a page, a table and a few lines of text."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from counterplay.analysis.clicks.findings import Audit
from counterplay.core import checks
from counterplay.core.atomic import write_atomically
from counterplay.core.checks import Floats
from counterplay.core.paths import FilePath
from counterplay.evaluation import plotting
from counterplay.evaluation.folders import check_own_files, page_mark
from counterplay.evaluation.report import interval, number, render

_MAX_LINES = 16  # vendors in a figure: those with the highest means


def check_folder(out: FilePath) -> None:
    """Refuse a folder in which the report would overwrite another's file."""
    marks = {"report.html": page_mark("counterplay audit"), "summary.csv": "start,rate_0,"}
    check_own_files(out, marks)


def write_audit(audit: Audit, out: FilePath) -> None:
    """Write `report.html` and `summary.csv`."""
    check_folder(out)
    write_atomically(Path(out, "summary.csv"), audit.summary().to_csv(index=False).encode())
    page = render(
        "audit.html",
        __package__,
        audit=audit,
        rows=table(audit),
        verdict=verdict(audit),
        settings=", ".join(
            f"{name}={checks.shown(value)}" for name, value in audit.settings.items()
        ),
        picture=plotting.png(_figure(audit)),
    )
    write_atomically(Path(out, "report.html"), page)


def table(audit: Audit) -> list[list[str]]:
    """A row a start, below a header and above the desired rates."""

    def listed(rates: Floats) -> str:
        return " ".join(f"{rate:.3f}" for rate in rates)

    rows = [
        ["Start", "Rates at the end", "Best gain, clicks", "Equilibrium", "Regret", "95% interval"]
    ]
    for profile in audit.profiles:
        gain, (regret, *bounds) = profile.epsilon, profile.regret
        settled = "yes" if profile.is_equilibrium else "no"
        found = f"{gain.gain:,.0f} ± {gain.error:,.0f}", settled, number(regret), interval(*bounds)
        rows.append([str(profile.start), listed(profile.rates), *found])
    return [*rows, ["(desired)", listed(audit.market.profile("desired")), "", "", "", ""]]


def verdict(audit: Audit) -> str:
    """The strategic regret, in a sentence."""
    rule = f"no vendor gains more than {number(audit.tolerance)} clicks"
    if not (audit.best and audit.worst):
        return f"No start led to a profile at which {rule}. Try more epochs, or the other vendors."
    return (
        f"Over the equilibria found, at which {rule}, the strategic regret is "
        f"{number(audit.best.regret.mean)} at best and {number(audit.worst.regret.mean)} at worst."
    )


def _figure(audit: Audit) -> Figure:
    """A row a start: rates and regret by epoch, and each vendor's clicks against its rate."""
    means, desired = audit.market.catalogue.means, audit.market.profile("desired")
    shown = np.argsort(-means, kind="stable")[:_MAX_LINES]
    figure, grid = plotting.panels(3, len(audit.profiles), (3.8, 2.7))
    for row, profile in enumerate(audit.profiles):
        (rates, regret, clicks), lines = grid[3 * row : 3 * row + 3], []
        epochs = np.arange(1, len(profile.history) + 1)
        for place, vendor in enumerate(shown):
            look = plotting.style(place)
            lines += rates.plot(
                epochs, [epoch.rates[vendor] for epoch in profile.history], marker=".", **look
            )
            rates.axhline(desired[vendor], color=look["color"], linestyle=":", linewidth=1)
            clicks.plot(*profile.deviations[vendor].scan.T, marker=".", **look)
            clicks.axvline(profile.rates[vendor], color=look["color"], linestyle=":", linewidth=1)
        regret.plot(epochs, [epoch.regret for epoch in profile.history], ".-", color="#555555")
        rates.set(
            title=plotting.plain(f"From {profile.start!s}"), xlabel="epoch", ylabel="click rate"
        )
        regret.set(xlabel="epoch", ylabel="regret", ylim=(0, None))
        clicks.set(xlabel="own rate, with the others at their last", ylabel="clicks")
        for axes in (rates, regret):
            axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    labels = [f"vendor {vendor}, mean {means[vendor]:.3g}" for vendor in shown]
    plotting.legend(figure, lines, labels)
    return figure
