"""Small operations on the rows of edges and vectors, which placing and updating share."""

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, node_keys
from graphzoom.linalg import shift_to_unit, with_data
from graphzoom.runtime import even_blocks, run

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, which spreads keys in a row evenly


def sides_of(graph: Graph) -> list[sp.csr_array]:
    """The weights, or for a directed graph those of the arcs out and of the arcs in."""
    edges = graph.parts.edges
    return [graph.weights] if graph.arcs is None else [edges.arc_weights, edges.reversed_arc_weights]


def keyed_rows(graph: Graph, usable: np.ndarray, most: int) -> np.ndarray:
    """A sample of the `usable` rows. It depends on the names of the nodes, and not on their order."""
    rows = np.flatnonzero(usable)
    hashes = node_keys(graph)[rows].view(np.uint64) * _GOLDEN
    least = np.argpartition(hashes, most)[:most] if len(rows) > most else np.arange(len(rows))
    return rows[least[np.argsort(hashes[least])]]


def spaced_rows(usable: np.ndarray, most: int) -> np.ndarray:
    """Evenly spread rows among those that are `usable`."""
    rows = np.flatnonzero(usable)
    size = min(len(rows), most)
    return rows[np.arange(size) * len(rows) // max(size, 1)]


def damped(edges: sp.csr_array, counts: np.ndarray, kept: np.ndarray | None = None) -> sp.csr_array:
    """Weights over the root of the far end's neighbour count, since a hub says little about any one node."""
    data = edges.data / np.sqrt(counts[edges.indices])
    if kept is None:
        return with_data(edges, data)
    edges = with_data(edges, data * kept[edges.indices]).copy()
    edges.eliminate_zeros()
    return edges


def scaled(matrix: sp.csr_array, factors: np.ndarray) -> sp.csr_array:
    return with_data(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def row_lengths(vectors: np.ndarray) -> np.ndarray:
    pieces = run(
        lambda at: np.einsum("ij,ij->i", vectors[at], vectors[at]), even_blocks(len(vectors), 1 << 13)
    )
    return np.sqrt(np.concatenate([np.empty(0, vectors.dtype), *pieces]))


def to_unit(piece: np.ndarray) -> np.ndarray:
    """`unit_rows` for a few rows, within a task."""
    shift_to_unit(piece, np.zeros(piece.shape[1], np.float32))
    return piece


def ratio(top: np.ndarray | np.floating | float, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom` in float64, with 0 for a division by 0."""
    return np.divide(top, bottom, out=np.zeros(len(bottom)), where=bottom > 0, dtype=np.float64)
