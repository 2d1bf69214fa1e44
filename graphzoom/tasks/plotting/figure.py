"""Still pictures, by matplotlib. pyplot is not used, so its windows and state are left alone."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from graphzoom.io.atomic import atomic_path
from graphzoom.runtime import FilePath
from graphzoom.tasks.plotting.colors import Scatter, shown
from graphzoom.tasks.plotting.marks import SHAPES

_MOST_NAMED = 100
_MOST_SHAPES = 10_000  # an SVG file holds more points than this as one image
# Users' text stays text: a dollar sign starts no formula.
AS_TEXT: Any = {"text.parse_math": False, "text.usetex": False}


@mpl.rc_context(AS_TEXT)
def draw(picture: Scatter) -> Figure:
    """Return the scatter plot, with names if there are few."""
    coloring, rows = picture.coloring, np.random.default_rng(0).permutation(picture.drawn)
    # Greys go beneath. The others are shuffled, so that no class hides another.
    rows = rows[np.argsort(~coloring.muted[coloring.groups[rows]], kind="stable")]
    figure = Figure((9, 7), 150, layout="constrained")
    axes = figure.add_subplot(aspect="equal", adjustable="datalim")
    axes.set_axis_off()
    axes.margins(0.02)
    for shape, marker in enumerate(SHAPES.values()):
        if len(own := rows[picture.marks.shapes[rows] == shape]):
            axes.scatter(
                picture.positions[own, 0],
                picture.positions[own, 1],
                s=np.clip(250 / len(rows) ** 0.45, 0.3, 60) * (1.5 if shape else 1),
                c=to_rgba_array(coloring.colors, 0.8)[coloring.groups[own]],
                marker=marker,
                linewidths=0,
                rasterized=len(rows) > _MOST_SHAPES,
            )
    if len(rows) <= _MOST_NAMED:
        for name, position in zip(picture.nodes[rows], picture.positions[rows], strict=True):
            axes.annotate(shown(name), position, (4, 4), textcoords="offset points", fontsize=8)
    axes.set_title(picture.title)
    keys = [(color, "o") for color in coloring.colors[: len(coloring.titles)]]
    keys += [("black", marker) for marker in list(SHAPES.values())[: len(picture.marks.titles)]]
    if keys:
        dots = [Line2D([], [], color=color, marker=marker, linestyle="") for color, marker in keys]
        add_legend(
            figure, dots, [*coloring.titles, *map(shown, picture.marks.titles)], shown(coloring.heading)
        )
    return figure


def add_legend(figure: Figure, lines: Sequence[Line2D], titles: Sequence[str], heading: str = "") -> None:
    figure.legend(lines, titles, title=heading or None, loc="outside right center", frameon=False)


def save_figure(figure: Figure, path: FilePath) -> None:
    """Write the whole file or none. The same figure gives the same bytes."""
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "graphzoom"}), atomic_path(path) as draft:
        figure.savefig(draft, metadata={"Date": None})
