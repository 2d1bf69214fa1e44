"""An order of the nodes, and a key for each, that follow from their names alone.

A stage that works in this order, and draws its random numbers from the keys, gives each name the same bits
however the input was ordered.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data.edges import Edges
from graphzoom.data.features import Features
from graphzoom.data.graph import Graph
from graphzoom.data.names import pack
from graphzoom.data.nodes import Nodes
from graphzoom.linalg import Matrix, gathered, renumbered
from graphzoom.runtime import cached_property, even_blocks, kernel, run, scramble


class KeyedNodes(Nodes):
    """Nodes whose `keys` are known: those of a graph in name order, or the clusters of a coarse level."""

    def __init__(self, keys: np.ndarray, *nodes: Any) -> None:
        super().__init__(*nodes)
        self.keys = keys


def node_keys(graph: Graph) -> np.ndarray:
    """(n,) int64: a whole number is its own key, any other name has a hash, and a cluster its least key."""
    nodes = graph.parts.nodes
    if isinstance(nodes, KeyedNodes):
        return nodes.keys
    names = nodes.nodes
    if names.dtype.kind == "i":
        return names
    keys = np.empty(len(names), np.int64)

    def write(rows: slice) -> None:
        text, offsets = pack(names[rows].tolist())
        _text_keys(np.frombuffer(text, np.uint8), offsets, keys[rows])

    run(write, even_blocks(len(names), 1 << 16))
    return keys


class NameOrder:
    """A graph with its nodes in the order of their keys, and the way back to the order that it was given in.

    Attributes
    ----------
    keys : those of the given graph
    rows : the given row of each row of `graph`, or None if the order is the same
    """

    def __init__(self, given: Graph) -> None:
        self.given, self.keys, self.rows = given, node_keys(given), None
        # Clusters were numbered from a graph in this order, so theirs is as good.
        if not given.level and (self.keys[1:] < self.keys[:-1]).any():
            self.rows = np.argsort(self.keys).astype(np.int32)

    @cached_property
    def graph(self) -> Graph:
        """The graph in order. Its edges are a copy, unless it was in order already."""
        given, rows = self.given, self.rows
        at: Any = slice(None) if rows is None else rows
        types = None if given.node_types is None else given.node_types[at]
        sizes = given.sizes if given.level else None
        ordered = given.replace(nodes=KeyedNodes(self.keys[at], given.nodes[at], types, sizes, given.level))
        if rows is None:
            return ordered

        def moved(matrix: sp.csr_array) -> sp.csr_array:
            return renumbered(matrix, rows, self._places)

        relations = {name: moved(matrix) for name, matrix in (given.relations or {}).items()}
        arcs, times = (None if each is None else moved(each) for each in (given.arcs, given.time_ranks))
        recurring = given.parts.edges.recurring
        edges = Edges(None, relations, arcs, times, recurring, unit=given.unit, weights=moved(given.weights))
        features = given.parts.features
        return ordered.replace(edges=edges, features=features and _OrderedFeatures(features, rows))

    def applied(self, values: np.ndarray) -> np.ndarray:
        """Bring a row per node of the given graph to the order of `graph`."""
        return values if self.rows is None else gathered(values, self.rows)

    def restored(self, values: np.ndarray) -> np.ndarray:
        """Bring a row per node of `graph` to the given order."""
        return values if self.rows is None else gathered(values, self._places)

    def restored_square(self, matrix: sp.csr_array) -> sp.csr_array:
        """The same for the rows and the columns of a square matrix."""
        return matrix if self.rows is None else renumbered(matrix, self._places, self.rows)

    def release(self) -> None:
        """Free the copy of the graph. It is made again if it is needed."""
        vars(self).pop("graph", None)

    @cached_property
    def _places(self) -> np.ndarray:
        places = np.empty(len(self.keys), np.int32)
        places[self.rows] = np.arange(len(places), dtype=np.int32)
        return places


class _OrderedFeatures(Features):
    """They are copied on first use, since coarsening does without them."""

    def __init__(self, given: Features, rows: np.ndarray) -> None:
        self._given, self._rows = given, rows
        self.encoding, self.table = given.encoding, None

    @property
    def width(self) -> int:
        return self._given.width

    @cached_property
    def matrix(self) -> Matrix:  # type: ignore[override]
        matrix = self._given.matrix
        return gathered(matrix, self._rows) if isinstance(matrix, np.ndarray) else matrix[self._rows]


@kernel
def _text_keys(text: np.ndarray, offsets: np.ndarray, keys: np.ndarray) -> None:
    """Digits give their number, since 40 and "40" are one name. Other text gives a 64-bit hash."""
    for u in range(len(keys)):
        start, stop = offsets[u], offsets[u + 1]
        first = start + (stop > start and text[start] == ord("-"))
        plain = first < stop <= first + 19 and (text[first] != ord("0") or stop == start + 1)
        number, digest = 0, np.uint64(stop - start)
        for at in range(start, stop):
            digest = scramble(digest + np.uint64(text[at]))
            if at >= first:
                plain &= ord("0") <= text[at] <= ord("9")
                number = 10 * number + text[at] - ord("0")
        keys[u] = np.int64(digest) if not plain else number if first == start else -number
