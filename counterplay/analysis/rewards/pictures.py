"""The reward over the states, and beside that each state's reward with its interval."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from counterplay.analysis.rewards.findings import Inference
from counterplay.core.checks import Floats
from counterplay.evaluation import plotting
from counterplay.evaluation.labels import LabelledFigure

_MAX_PLACED = 600  # states, beyond which the map needs the user's positions
_MAX_NAMED = 50
_MAX_LINKS = 6  # a state, on average, beyond which they hide the states
_COLOURS = "RdBu"


def figure(result: Inference, grid: tuple[int, int] | None, positions: Floats | None) -> Figure:
    """A reward on actions is mapped by its mean over them."""
    rewards = result.rewards.reshape(len(result.states), -1).mean(axis=1)
    has_map = bool(grid) or positions is not None or len(rewards) <= _MAX_PLACED
    drawn, panels = plotting.panels(1 + has_map, size=(5.4, 4.6))
    _draw_intervals(drawn, panels[-1], result)
    if has_map:
        axes, norm = panels[0], CenteredNorm(halfrange=abs(rewards).max() or 1)
        if grid and positions is None:
            axes.imshow(rewards.reshape(grid), _COLOURS, norm)
            positions = np.transpose(np.divmod(np.arange(len(rewards)), grid[1])[::-1])
        else:
            links = _links(result)
            positions = _spread_out(links) if positions is None else positions
            if links.nnz <= 2 * _MAX_LINKS * len(rewards):
                lines = positions[np.transpose(sparse.triu(links).nonzero())]
                axes.add_collection(LineCollection(lines, colors="#b8c0c8", zorder=1))
            size = np.clip(7000 / len(rewards), 6, 420)
            x, y = positions.T
            axes.scatter(x, y, size, rewards, cmap=_COLOURS, norm=norm, ec="#555", lw=0.4, zorder=2)
            axes.set_aspect("equal", "datalim")
            axes.margins(0.06)
        if len(rewards) <= (2 * _MAX_NAMED if grid else _MAX_NAMED):
            for name, (x, y), shade in zip(result.states, positions, norm(rewards), strict=True):
                text = drawn.label(name)
                text = drawn.key.get(name, text)  # on the map a number stands for the name
                colour = "white" if abs(shade - 0.5) > 0.3 and len(text) < 5 else "black"
                plate = {"color": "white", "alpha": 0.8, "pad": 0.5} if len(text) >= 5 else None
                axes.text(x, y, text, size=8, color=colour, ha="center", va="center", bbox=plate)
        axes.axis("off")
        drawn.colorbar(ScalarMappable(norm, _COLOURS), ax=axes, shrink=0.8, label="reward")
    return drawn


def _draw_intervals(drawn: LabelledFigure, axes: Axes, result: Inference) -> None:
    table = result.summary()
    places, colour = np.arange(len(table)), plotting.COLOURS[0]
    few = len(table) <= _MAX_NAMED
    if "low" in table:
        axes.vlines(places, table["low"], table["high"], colour, alpha=0.4, lw=2 if few else 1)
    for has_acted, face in (True, colour), (False, "white"):
        chosen = (table["steps"] > 0) == has_acted
        label = "the expert acted here" if has_acted else "it never did"
        if chosen.any():
            points, size = (places[chosen], table["reward"][chosen]), 5 if few else 2.5
            axes.plot(*points, "o", color=colour, mfc=face, markersize=size, label=label)
    if few:
        names = table.filter(["state", "action"]).agg(", ".join, axis=1)
        upright = drawn.widest(names, 8) * len(table) <= 3.5
        axes.set_xticks(places, drawn.labels(names), rotation=0 if upright else 90, size=8)
        drawn.enlarge(0.15 * max(len(table) - 30, 0), 0 if upright else drawn.widest(names, 8))
    axes.set(xlabel="state, action" if "action" in table else "state", ylabel="reward")
    axes.legend(frameon=False, fontsize=8, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def _links(result: Inference) -> sparse.csr_array:
    """`(S, S)`, whether one step joins two different states."""
    rows, targets = result.transitions.nonzero()
    sources, size = rows // len(result.actions), len(result.states)
    links = sparse.csr_array((sources != targets, (sources, targets)), (size, size), bool)
    return links + links.T


def _spread_out(links: sparse.csr_array) -> Floats:
    """Positions whose distances are near those in the graph (Gansner, Koren and North, 2004)."""
    far = shortest_path(links, unweighted=True)
    far[np.isinf(far)] = far[np.isfinite(far)].max() + 1
    centred = np.eye(len(far)) - 1 / len(far)
    sizes, directions = np.linalg.eigh(-centred @ far**2 @ centred / 2)
    places = np.random.default_rng(0).normal(0, 0.3, (len(far), 2))
    places[:, : len(far)] += (directions * np.sqrt(sizes.clip(0)))[:, :-3:-1]
    weights = (1 - np.eye(len(far))) / far.clip(1) ** 2
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True)
    for _ in range(200):
        pulls = weights * far / cdist(places, places).clip(1e-9)
        places = inverse @ (pulls.sum(axis=1)[:, None] * places - pulls @ places)
    return places
