"""Gives each type of node a shape of its own."""

from typing import Any, NamedTuple

import numpy as np

from graphzoom.data import Graph
from graphzoom.model.matches import places_in

# Each shape's name in Bokeh, and in matplotlib.
SHAPES = {
    "circle": "o",
    "triangle": "^",
    "square": "s",
    "diamond": "D",
    "plus": "P",
    "star": "*",
    "inverted_triangle": "v",
}


class Marks(NamedTuple):
    """The shape of each node. The largest type has the first."""

    shapes: np.ndarray  # (n,) places in `SHAPES`
    titles: list[str]  # of each shape; empty if there is only one type


def marks_of(nodes: np.ndarray, graph: Any) -> Marks:
    """By the graph's node types, or else by names such as "user_id:1", which state theirs."""
    types = np.zeros(len(nodes), str)
    if isinstance(graph, Graph) and graph.node_types is not None:
        types = np.append(graph.node_types, "unknown")[places_in(nodes, graph)]
    elif nodes.dtype == object and all(":" in name and "://" not in name for name in nodes):
        prefixes = np.array([name.partition(":")[0] for name in nodes])
        types = prefixes if len(set(prefixes)) <= len(SHAPES) else types
    names, codes, sizes = np.unique(types, return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    titles = names[order].tolist() if len(names) > 1 else []
    if len(titles) > len(SHAPES):
        titles[len(SHAPES) - 1 :] = ["other types"]
    return Marks(np.minimum(np.argsort(order), len(SHAPES) - 1)[codes], titles)
