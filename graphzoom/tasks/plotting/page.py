"""A picture as one HTML page that needs no network, by Bokeh."""

from typing import Any

import numpy as np
from bokeh.embed import file_html
from bokeh.models import ColumnDataSource, CustomJS, HoverTool, PlainText, WheelZoomTool
from bokeh.models.annotations.labels import Title
from bokeh.models.annotations.legends import Legend, LegendItem
from bokeh.plotting import figure
from bokeh.resources import INLINE

from graphzoom.tasks.plotting.colors import Scatter

_MOST_TIPS = 5
_LARGEST_DOT = 12  # pixels
# Dots grow as the view narrows, so that the pointer can find them.
_GROW = """
const zoom = Math.max(1, span[0] / (cb_obj.x1 - cb_obj.x0), span[1] / (cb_obj.y1 - cb_obj.y0))
for (const layer of layers) layer.glyph.size = Math.min(largest, Math.round(size * Math.sqrt(zoom)))
"""


def page(picture: Scatter) -> str:
    """The wheel zooms, dragging pans, hovering names a node, and the legend hides a class."""
    coloring, rows = picture.coloring, picture.drawn
    zoom = WheelZoomTool()
    # Bokeh writes the fields of a tooltip as text, never as markup.
    tips = [("node", "@node"), *([("in", "@text")] if any(coloring.texts) else [])]
    chart = figure(
        tools=["pan", zoom, "box_zoom", "reset", "save", HoverTool(tooltips=tips, limit=_MOST_TIPS)],
        active_scroll=zoom,
        match_aspect=True,
        sizing_mode="stretch_both",
        output_backend="canvas",  # without a graphics card, WebGL takes minutes on a large graph
        outline_line_color=None,
    )
    chart.axis.visible = chart.grid.visible = False
    chart.toolbar.logo = None
    if picture.title:
        chart.title = Title(text=PlainText(text=picture.title))

    size = int(np.clip(50 / len(rows) ** 0.24, 2, _LARGEST_DOT))
    layers: dict[int, Any] = {}
    for group in np.argsort(~coloring.muted, kind="stable"):
        members = rows[coloring.groups[rows] == group]
        x, y = np.ascontiguousarray(picture.positions[members].T)
        texts = {"node": list(map(str, picture.nodes[members])), "text": coloring.texts[members].tolist()}
        source = ColumnDataSource({"x": x, "y": y} | texts)
        layers[group] = chart.scatter(
            source=source,
            size=size,
            fill_color=coloring.colors[group],
            fill_alpha=0.8,
            line_color=None,
            x="x",
            y="y",
        )
    span = np.ptp(picture.positions[rows], axis=0).tolist()
    known = {"layers": list(layers.values()), "span": span, "size": size, "largest": _LARGEST_DOT}
    chart.js_on_event("rangesupdate", CustomJS(args=known, code=_GROW))
    if coloring.titles:
        items = [
            LegendItem(label={"value": title}, renderers=[layers[group]])
            for group, title in enumerate(coloring.titles)
        ]
        chart.add_layout(Legend(items=items, click_policy="hide", border_line_color=None), "right")
    return file_html(chart, INLINE, picture.title or "GraphZoom")
