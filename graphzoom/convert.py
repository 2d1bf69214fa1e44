"""Turns what users hold in memory into a `Graph`."""

from typing import Any

from graphzoom.graph import Graph


def as_graph(data: Any, features: Any = None) -> Graph:
    """Return `data`, a `Graph` or an adjacency matrix, as a `Graph`."""
    if isinstance(data, Graph):
        return data if features is None else data.with_features(features)
    return Graph(data, features)
