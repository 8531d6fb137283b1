"""Turning a matplotlib drawing into a frame, with no window and no global state."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Integers

Frame = NDArray[np.uint8]
Picture = Frame | str  # text in mode `ansi`
StatePath = Sequence[int] | Integers  # states in the order of their visits

INK, MUTED, PALE = "#22303c", "#8794a1", "#eef1f4"
BLUE, ORANGE, GOLD = "#2b6cb0", "#dd6b20", "#f2c14e"


def frame(draw: Callable[..., None], panels: int = 1, size: tuple[float, float] = (4, 4)) -> Frame:
    """Call `draw` with one axes a panel, each of `size` inches, and return the pixels.

    Their width and height are even, as video encoders demand.
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(size[0] * panels, size[1]), dpi=96, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    draw(*figure.subplots(1, panels, squeeze=False)[0])
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())
    height, width = (side - side % 2 for side in pixels.shape[:2])
    return pixels[:height, :width, :3].copy()
