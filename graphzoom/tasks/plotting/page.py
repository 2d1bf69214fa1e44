"""A picture as one HTML page that needs no network, by Bokeh."""

from typing import Any

import numpy as np
from bokeh.embed import file_html
from bokeh.layouts import column, row
from bokeh.models import ColumnDataSource, CustomJS, HoverTool, PlainText, WheelZoomTool
from bokeh.models.annotations.labels import Title
from bokeh.models.annotations.legends import Legend, LegendItem
from bokeh.models.widgets.inputs import TextInput
from bokeh.models.widgets.markups import Div
from bokeh.plotting import figure
from bokeh.resources import INLINE

from graphzoom.tasks.plotting.colors import Scatter, shown
from graphzoom.tasks.plotting.marks import SHAPES

_MOST_TIPS = 5
_LARGEST_DOT = 12  # pixels
# Dots grow as the view narrows, so that the pointer can find them.
_GROW = """
const zoom = Math.max(1, span[0] / (cb_obj.x1 - cb_obj.x0), span[1] / (cb_obj.y1 - cb_obj.y0))
for (const layer of layers) layer.glyph.size = Math.min(largest, Math.round(size * Math.sqrt(zoom)))
"""
# A whole name finds its node alone. Other text is looked for in everything that the pointer shows.
_SEARCH = """
const wanted = cb_obj.value_input.trim().toLowerCase(), exact = [], partial = []
for (const {data} of wanted ? layers.map(layer => layer.data_source) : [])
  data.node.forEach((name, at) => {
    if (name.toLowerCase() == wanted) exact.push([data.x[at], data.y[at], name])
    else if (fields.some(field => data[field][at].toLowerCase().includes(wanted)))
      partial.push([data.x[at], data.y[at], name])
  })
const found = exact.length ? exact : partial, ringed = found.slice(0, 2000)
rings.data = {x: ringed.map(each => each[0]), y: ringed.map(each => each[1])}
const names = found.slice(0, 5).map(each => each[2]).join(", ") + (found.length > 5 ? ", …" : "")
result.text = !wanted ? "" : found.length ? `${found.length} found: ${names}` : "nothing found"
"""


def page(picture: Scatter) -> str:
    """The wheel zooms, dragging pans, hovering describes a node, and the legend hides a class."""
    zoom = WheelZoomTool()
    chart = figure(
        tools=["pan", zoom, "box_zoom", "reset", "save"],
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

    tips = _tips(picture)
    size = int(np.clip(50 / len(picture.drawn) ** 0.24, 2, _LARGEST_DOT))
    layers = _layers(chart, picture, {field: texts for field, (_, texts) in tips.items()}, size)
    # Bokeh writes the headings and the fields of a tooltip as text, never as markup.
    tooltips = [(heading, f"@{field}") for field, (heading, _) in tips.items()]
    chart.add_tools(HoverTool(tooltips=tooltips, limit=_MOST_TIPS, renderers=list(layers.values())))
    span = np.ptp(picture.positions[picture.drawn], axis=0).tolist()
    known = {"layers": list(layers.values()), "span": span, "size": size, "largest": _LARGEST_DOT}
    chart.js_on_event("rangesupdate", CustomJS(args=known, code=_GROW))
    _add_legend(chart, picture, layers)
    whole = column(_search_box(chart, list(layers.values()), list(tips)), chart, sizing_mode="stretch_both")
    return file_html(whole, INLINE, picture.title or "GraphZoom")


def _tips(picture: Scatter) -> dict[str, tuple[str, np.ndarray]]:
    """The heading and each node's text, for each field that the pointer shows."""
    coloring, tips = picture.coloring, {"node": ("node", picture.nodes)}
    if any(coloring.texts) and coloring.heading not in picture.tips:
        tips["text"] = coloring.heading or "in", coloring.texts
    if picture.marks.titles:
        tips["type"] = "type", np.array(picture.marks.titles, object)[picture.marks.shapes]
    return tips | {f"tip{at}": tip for at, tip in enumerate(picture.tips.items())}


def _layers(
    chart: Any, picture: Scatter, fields: dict[str, np.ndarray], size: int
) -> dict[tuple[int, int], Any]:
    """Draw the nodes of each colour and shape as a layer, with the greys beneath."""
    coloring, rows, layers = picture.coloring, picture.drawn, {}
    for group in np.argsort(~coloring.muted, kind="stable").tolist():
        colored = rows[coloring.groups[rows] == group]
        for shape in np.unique(picture.marks.shapes[colored]).tolist():
            members = colored[picture.marks.shapes[colored] == shape]
            x, y = np.ascontiguousarray(picture.positions[members].T)
            texts = {field: list(map(str, values[members])) for field, values in fields.items()}
            layers[group, shape] = chart.scatter(
                source=ColumnDataSource({"x": x, "y": y} | texts),
                marker=list(SHAPES)[shape],
                size=size,
                fill_color=coloring.colors[group],
                fill_alpha=0.8,
                line_color=None,
                x="x",
                y="y",
            )
    return layers


def _add_legend(chart: Any, picture: Scatter, layers: dict[tuple[int, int], Any]) -> None:
    """List the colours and then the shapes. An unseen layer gives each entry a sample of its own."""
    coloring, items = picture.coloring, []
    entries = [(title, 0, at, coloring.colors[at], "circle") for at, title in enumerate(coloring.titles)]
    entries += [
        (shown(title), 1, at, "black", list(SHAPES)[at]) for at, title in enumerate(picture.marks.titles)
    ]
    for title, axis, at, color, marker in entries:
        sample = chart.scatter([np.nan], [np.nan], marker=marker, fill_color=color, line_color=None)
        own = [layer for key, layer in layers.items() if key[axis] == at]
        for layer in own:
            sample.js_link("visible", layer, "visible")
        items.append(LegendItem(label={"value": title}, renderers=[sample]))
    if items:
        legend = Legend(
            items=items, title=shown(coloring.heading) or None, click_policy="hide", border_line_color=None
        )
        chart.add_layout(legend, "right")


def _search_box(chart: Any, layers: list[Any], fields: list[str]) -> Any:
    """A box that puts rings around the nodes that match what is typed."""
    rings = ColumnDataSource({"x": [], "y": []})
    chart.scatter(
        source=rings, x="x", y="y", size=_LARGEST_DOT + 6, fill_color=None, line_color="black", line_width=2
    )
    box, result = TextInput(placeholder="Search", width=260), Div(render_as_text=True, align="center")
    known = {"layers": layers, "fields": fields, "rings": rings, "result": result}
    box.js_on_change("value_input", CustomJS(args=known, code=_SEARCH))
    return row(box, result)
