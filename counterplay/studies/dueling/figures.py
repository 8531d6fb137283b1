"""The log-log chart of the studies that fit exponents."""

from matplotlib.figure import Figure

from counterplay.studies.charts import Panel, chart


def log_chart(panels: list[Panel]) -> Figure:
    """Both axes are logarithmic, and the x axis is labelled at the values that were run."""
    scales = {"xscale": "log", "yscale": "log"}
    figure = chart([panel._replace(look=scales | dict(panel.look)) for panel in panels])
    for axes, panel in zip(figure.axes, panels, strict=True):
        axes.set_xticks(panel.x, [f"{x:.2g}".replace("e+0", "e") for x in panel.x])
        axes.set_xticks([], minor=True)
    return figure
