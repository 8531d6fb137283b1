"""The bandits and the matrix game as pictures."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.bandits.domains import Domain
from counterplay.core.bandits.normal_form import marginals
from counterplay.core.checks import Floats
from counterplay.envs.canvas import BLUE, INK, MUTED, ORANGE, PALE, Frame, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def arms(title: str, worth: Floats, pulls: Floats, marks: Mapping[str, ArrayLike]) -> Frame:
    """What each arm is worth, with labelled `marks[arm]` over it, beside its number of pulls."""

    def draw(left: "Axes", right: "Axes") -> None:
        _bars(left, worth, title, "arm", BLUE)
        for label, values in marks.items():
            style = "o" if np.ndim(values) else "-"
            heights = np.broadcast_to(values, len(worth))
            left.plot(heights, style, color=ORANGE, markeredgecolor="white", label=label)
            left.figure.legend(loc="outside lower left", frameon=False)
        _bars(right, pulls, f"Pulls in {pulls.sum():,.0f} rounds", "arm", MUTED)
        right.set_ylim(0, max(pulls.max(), 1) * 1.05)

    return frame(draw, 2, (3.8, 3.4))


def linear(domain: Domain, point: Floats, gradient: Floats, t: int) -> Frame:
    """The domain seen along its first two axes, and every coordinate of the action."""

    def flat(points: Floats) -> Floats:
        return np.append(points, 0 * points, axis=-1)[..., :2]

    def draw(left: "Axes", right: "Axes") -> None:
        angles = np.linspace(0, 2 * np.pi, 360)
        outline = np.column_stack([np.cos(angles), np.sin(angles)])
        if len(domain.vertices):
            corners = flat(domain.vertices)
            outline = corners[[(corners @ direction).argmax() for direction in outline]]
        elif domain.dimension == 1:
            outline[:, 1] = 0
        left.fill(*outline.T, facecolor=PALE, edgecolor=MUTED)
        direction = gradient / (np.linalg.norm(gradient) or 1)
        centre, reach = flat(domain.centre), np.ptp(outline, axis=0).max() / 3
        arrow = {"arrowstyle": "->", "color": BLUE, "linewidth": 2}
        left.annotate("", tuple(centre + reach * flat(direction)), tuple(centre), arrowprops=arrow)
        left.plot(*flat(point), "o", color=ORANGE)
        left.set(title=f"After {t:,} rounds", xlabel="axis 0", ylabel="axis 1")
        left.set_aspect("equal", "datalim")
        _bars(right, direction, "Every axis", "axis", BLUE, label="direction of the gradient")
        right.plot(point, "o", color=ORANGE, markeredgecolor="white", label="latest action")
        right.figure.legend(loc="outside lower center", ncols=2, frameon=False)

    return frame(draw, 2, (3.8, 3.8))


def game(
    payoffs: Floats, joint: Floats, t: int, names: Sequence[Sequence[str]] | None = None
) -> Frame:
    """The first two players' payoffs and play, averaged over any others, and all strategies."""
    others = tuple(range(2, joint.ndim))

    def draw(left: "Axes", right: "Axes") -> None:
        shares = joint.sum(axis=others)
        image = left.imshow(shares, cmap="Blues", vmin=0, vmax=1.6 * shares.max(), aspect="auto")
        bar = left.figure.colorbar(image, label="share of the rounds")
        bar.ax.set_ylim(0, shares.max())
        if max(shares.shape) <= 5:
            for row, column in np.ndindex(shares.shape):
                text = "\n".join(f"{own[row, column].mean():.2g}" for own in payoffs[:2])
                left.text(column, row, text, ha="center", va="center", color=INK, size=9)
        left.set(title=f"Payoffs, and {t:,} rounds of play", xlabel="player_1", ylabel="player_0")
        left.locator_params(integer=True)
        for axis, labels in zip((left.yaxis, left.xaxis), names or (), strict=False):
            if len(labels) <= 12:
                axis.set_ticks(range(len(labels)), [name[:12] for name in labels], parse_math=False)
        width = 0.8 / joint.ndim
        for player, own in enumerate(marginals(joint)):
            places = np.arange(len(own)) + (player + 0.5) * width - 0.4
            right.bar(places, own, width, label=f"player_{player}")
        right.set(title="Average strategies", xlabel="action", ylim=(0, 1))
        right.locator_params(axis="x", integer=True)
        right.legend(frameon=False, fontsize=8)

    return frame(draw, 2, (4.2, 3.6))


def _bars(axes: "Axes", heights: Floats, title: str, xlabel: str, colour: str, **more: Any) -> None:
    axes.bar(range(len(heights)), heights, color=colour, **more)
    axes.set(title=title, xlabel=xlabel)
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
