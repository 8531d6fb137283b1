"""A ranking as a page, a spreadsheet and a few lines of text."""

import math

import numpy as np
from matplotlib.figure import Figure

from counterplay.analysis.dueling.findings import Ranking
from counterplay.evaluation import plotting
from counterplay.evaluation.reporting import Report
from counterplay.storage.paths import FilePath

_DRAWN = 60  # arms, from the best down
RANKING = Report(
    "counterplay rank",
    __package__,
    "ranking.html",
    {"ranking.csv": "name,score,low,high,rank_low,"},
)


def write(result: Ranking, out: FilePath) -> None:
    """Write `report.html` and `ranking.csv`."""
    RANKING.write(
        out,
        {"ranking.csv": result.table},
        result=result,
        rows=table(result),
        verdict=verdict(result),
        drawn=min(len(result.table), _DRAWN),
        scores=plotting.picture(_scores(result), 120),
        heat_map=plotting.picture(_heat_map(result), 120),
    )


def verdict(result: Ranking) -> str:
    """Who is best, in a sentence."""
    level, found = f"{100 * result.level:g}%", result.table
    if result.winner is not None:
        return f"Winner: {result.winner}, at the {level} level."
    hopeful = found.loc[found["rank_low"] == 1, "name"].tolist()
    if len(hopeful) == 1:
        return f"No winner: {hopeful[0]} has the highest score, but another arm surely beats it."
    more = f" and {len(hopeful) - 5:,} more" * (len(hopeful) > 5)
    return f"No winner at the {level} level: it may be any of {', '.join(hopeful[:5])}{more}."


def table(result: Ranking) -> list[list[str]]:
    """A row an arm, below a header."""
    level = f"{100 * result.level:g}% interval"
    rows = [["Name", "Score", level, "Rank", "Comparisons", "Copeland", "Borda", "Von Neumann"]]
    for arm in result.table.itertuples():
        ranks = dict.fromkeys(map(str, (arm.rank_low, arm.rank_high)))
        rows.append(
            [
                arm.name,
                f"{arm.score:.3f}",
                f"{arm.low:.3f} to {arm.high:.3f}" if math.isfinite(arm.low) else "–",
                " to ".join(ranks),
                f"{arm.comparisons:,.10g}",
                str(arm.copeland),
                f"{arm.borda:.3f}",
                f"{arm.von_neumann:.3f}" if arm.von_neumann > 1e-9 else "0",
            ]
        )
    if "group" in result.table:
        for row, group in zip(rows, ["Group", *result.table["group"]], strict=True):
            row.append(str(group))
    return rows


def _scores(result: Ranking) -> Figure:
    found = result.table[:_DRAWN]
    figure, (axes,) = plotting.panels(1, size=(6.5, 1 + 0.19 * len(found)))
    figure.enlarge(width=figure.widest(found["name"], 8))
    places, hopeful = np.arange(len(found)), found["rank_low"] == 1
    colours = np.where(hopeful, plotting.COLOURS[1], plotting.COLOURS[0]).tolist()
    axes.hlines(places, found["low"], found["high"], colours, linewidth=1.5)
    axes.scatter(found["score"], places, 16, colours)
    axes.set_yticks(places, figure.labels(found["name"]), size=8)
    axes.set(xlabel="Bradley-Terry score", ylim=(len(found) - 0.4, -0.6))
    return figure


def _heat_map(result: Ranking) -> Figure:
    preferences = result.preferences.among(range(min(len(result.table), _DRAWN)))
    side = 0.14 * len(preferences.names) + 3.2
    figure, (axes,) = plotting.panels(1, size=(side + 1, side))
    labels, margin = figure.labels(preferences.names), figure.widest(preferences.names, 8)
    figure.enlarge(margin, margin)
    unseen = (preferences.counts == 0) & preferences.counts.any()
    image = axes.imshow(np.ma.array(preferences.matrix, mask=unseen), "RdBu", vmin=0, vmax=1)
    figure.colorbar(image, shrink=0.6, label="share of the duels that the row won")
    axes.set_xticks(range(len(labels)), labels, rotation=90, size=8)
    axes.set_yticks(range(len(labels)), labels, size=8)
    axes.set_facecolor("#b8c0c8")
    axes.grid(False)
    return figure
