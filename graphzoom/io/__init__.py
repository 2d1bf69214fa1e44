"""Reading and writing graphs, features, labels and vectors."""

from typing import TYPE_CHECKING

from graphzoom.lazy import exports

if TYPE_CHECKING:
    from graphzoom.io.graphs import read_graph as read_graph
    from graphzoom.io.labels import read_labels as read_labels

# Names load on first use: vectors need no numba, and graphs no scikit-learn.
_HOMES = {"read_graph": "graphs", "read_labels": "labels"}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)
