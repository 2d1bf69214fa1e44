"""Stores graphs, which may be larger than memory, as folders of arrays that `read_graph` opens at once."""

from graphzoom.disk.pieces import store_pieces
from graphzoom.disk.store import store_graph
from graphzoom.io.disk_graph import DiskGraph

__all__ = ["DiskGraph", "store_graph", "store_pieces"]
