"""A small MDP as two tables: its true transitions, and the agent's counts of them."""

from typing import TYPE_CHECKING

import numpy as np

from counterplay.core.checks import Floats
from counterplay.core.mdp import MDP
from counterplay.envs.canvas import INK, ORANGE, Frame, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELLED = 16  # with more rows than this, the text would not fit


def pixels(mdp: MDP, history: list[tuple[int, int]], state: int, horizon: int) -> Frame:
    """Draw both tables, with a box around the rows of the present state."""
    truth, rewards = mdp.transitions.toarray(), mdp.action_rewards()
    counts = np.zeros(truth.shape)
    path = [visited for visited, _ in history] + [state]
    for (left, action), reached in zip(history, path[1:], strict=True):
        counts[left * mdp.actions + action, reached] += 1
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)

    def draw(model: "Axes", seen: "Axes") -> None:
        _table(model, truth, truth, ".2f")
        _table(seen, shares, counts, ".0f")
        model.set(title="True transitions", ylabel="state, action (mean reward)")
        seen.set(title=f"Counts after {len(history):,} of {horizon:,} steps", yticks=[])
        if len(truth) <= _LABELLED:
            labels = [
                f"{origin}, {action} ({reward:.2g})"
                for (origin, action), reward in np.ndenumerate(rewards)
            ]
            model.set_yticks(range(len(truth)), labels)
        else:
            model.set_ylabel("state × actions + action")
        top, bottom = np.array([state, state + 1]) * mdp.actions - 0.5
        for axes in model, seen:
            axes.axhspan(top, bottom, fill=False, edgecolor=ORANGE, linewidth=2.5)

    return frame(draw, panels=2)


def _table(axes: "Axes", shades: Floats, numbers: Floats, style: str) -> None:
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xlabel("next state")
    axes.locator_params(axis="x", integer=True)
    if len(shades) <= _LABELLED:
        for row, column in np.argwhere(numbers >= 0.005):
            colour = "white" if shades[row, column] > 0.55 else INK
            text = format(numbers[row, column], style)
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
