"""A dueling bandit as a picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from counterplay.core.checks import Floats
from counterplay.envs.canvas import INK, Frame, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LABELS = 32


def pixels(matrix: Floats, names: Sequence[str], t: int, duel: Sequence[int]) -> Frame:
    """The preference matrix, with a mark on the latest `duel`, given as (winner, loser)."""
    labels = [name if len(name) <= 22 else name[:21] + "…" for name in names]

    def draw(axes: "Axes") -> None:
        image = axes.imshow(matrix, cmap="RdBu", vmin=0, vmax=1)
        axes.figure.colorbar(image, shrink=0.7, label="chance that the row beats the column")
        if len(names) <= _MAX_LABELS:
            size = min(9, 190 / len(names))
            turn = 90 if max(map(len, labels)) > 2 else 0
            axes.set_xticks(range(len(names)), labels, rotation=turn, size=size, parse_math=False)
            axes.set_yticks(range(len(names)), labels, size=size, parse_math=False)
        title = "Before the first duel"
        if t:
            axes.plot(duel[1], duel[0], "o", color=INK, markeredgecolor="white")
            title = f"Round {t:,}: {labels[duel[0]]} beats {labels[duel[1]]}"
        axes.figure.suptitle(title, color=INK, size=11, parse_math=False)

    return frame(draw, size=(6, 5))
