"""Rows that belong to the nodes of the training graph, and how to find those nodes in another graph."""

from typing import NamedTuple, Self

import numpy as np

from graphzoom.data import Graph
from graphzoom.linalg import position
from graphzoom.plugins import record

_SAMPLE_EDGES = 1024


@record
class NodeValues(NamedTuple):
    """A row for some nodes of a graph, such as their labels or their vectors.

    Names alone cannot tell a grown graph from an unrelated one, since most graphs have a node 0. So a
    sample of the edges is kept too.
    """

    nodes: np.ndarray  # (m,) names
    values: np.ndarray  # (m, width)
    edges: np.ndarray  # (2 · sample size,) the names of their first ends, then of their second

    @classmethod
    def of(cls, graph: Graph, rows: np.ndarray | slice, values: np.ndarray) -> Self:
        matrix = graph.weights
        ends = position(matrix, np.arange(0, matrix.nnz, matrix.nnz // _SAMPLE_EDGES + 1))
        return cls(graph.nodes[rows], values, graph.nodes[np.concatenate(ends)])

    def find(self, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
        """The known rows of `graph` and their values: none, if it lacks most of the sampled edges."""
        ends = graph.find(self.edges).reshape(2, -1)
        ends = ends[:, (ends >= 0).all(axis=0)]
        indptr, indices = graph.weights.indptr, graph.weights.indices
        # Indexing the matrix would make SciPy fill in the weights that a stored graph leaves out.
        if ends.size and np.mean([v in indices[indptr[u] : indptr[u + 1]] for u, v in ends.T]) < 0.5:
            return np.empty(0, np.int64), self.values[:0]
        if np.array_equal(self.nodes, graph.nodes):
            return np.arange(graph.n_nodes), self.values
        rows = graph.find(self.nodes)
        return rows[rows >= 0], self.values[rows >= 0]
