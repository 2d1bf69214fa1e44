"""Graphs in a folder of memory-mapped arrays, which may be larger than memory and open at once."""

from typing import TYPE_CHECKING

from graphzoom.lazy import exports

if TYPE_CHECKING:
    from graphzoom.disk.graph import DiskGraph as DiskGraph
    from graphzoom.disk.pieces import store_pieces as store_pieces
    from graphzoom.disk.store import store_graph as store_graph

# Opening a graph needs none of the readers that storing one does.
_HOMES = {"DiskGraph": "graph", "store_graph": "store", "store_pieces": "pieces"}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)
