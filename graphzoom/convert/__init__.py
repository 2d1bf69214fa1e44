"""Turns what is in memory into a `Graph`: matrices, other libraries' graphs, and tables of edges or nodes."""

from graphzoom.convert.features import is_frame
from graphzoom.convert.graphs import as_graph

__all__ = ["as_graph", "is_frame"]
