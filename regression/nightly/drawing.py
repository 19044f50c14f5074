"""A check's plot as SVG."""

import io
from typing import Any

import numpy as np

from nightly.results import Plot
from nightly.text import printable

RED = "#c62828"
STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.5},
    "points": {"linestyle": "", "marker": "o", "markersize": 4},
    "reference": {"linestyle": ":", "color": "black"},
    "failures": {"linestyle": "", "marker": "X", "markersize": 8, "color": RED},
}
LOOK: dict[Any, Any] = {
    "text.parse_math": False,  # labels are plain text, whatever they hold
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "axes.formatter.useoffset": False,
}


def svg(plot: Plot) -> bytes:
    import matplotlib as mpl  # it takes half a second, which --list is spared
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, NullFormatter

    with mpl.rc_context(LOOK):
        figure = Figure(figsize=(5.2, 2.9), layout="constrained")
        axes = figure.add_subplot(xlabel=printable(plot.x_label), ylabel=printable(plot.y_label))
        shown = [series for series in plot.series if series.x]
        for series in shown:
            axes.plot(series.x, series.y, label=printable(series.label), **STYLES[series.style])
        for number, limit in enumerate(plot.limits):
            axes.axhline(limit, color=RED, linestyle="--", linewidth=1, label=None if number else "limit")
        if plot.log and any(0 < y < np.inf for series in shown for y in series.y):
            axes.set_yscale("log", nonpositive="mask")
            axes.yaxis.set_major_formatter(lambda value, _: f"{value:.3g}")
            low, high = axes.get_ylim()
            axes.set_ylim(min(low, high / 100), 1.5 * high)  # at least two labelled decades
            axes.yaxis.set_minor_formatter(NullFormatter())
        if all(x.is_integer() for series in shown for x in series.x):
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        if shown:
            figure.legend(loc="outside upper center", ncols=4, frameon=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()
