"""Rows that belong to the nodes of the training graph, and how to find those nodes in another graph."""

from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np

from graphzoom.data import Graph, Named, Nodes
from graphzoom.linalg import position
from graphzoom.plugins import record

_SAMPLE_EDGES = 1024


@record
class NodeValues(NamedTuple):
    """A row for some nodes of a graph, such as their labels or their vectors.

    Names alone cannot tell a grown graph from an unrelated one, since most graphs have a node 0. So a
    sample of the edges is kept too.
    """

    nodes: np.ndarray  # (m,) names, or their uint64 digests
    values: np.ndarray  # (m, width)
    edges: np.ndarray  # (2 · sample size,) likewise their first ends, and then their second

    @classmethod
    def of(cls, graph: Graph, rows: np.ndarray | slice, values: np.ndarray) -> Self:
        matrix = graph.weights
        ends = position(matrix, np.arange(0, matrix.nnz, matrix.nnz // _SAMPLE_EDGES + 1))
        return cls(graph.nodes[rows], values, graph.nodes[np.concatenate(ends)])

    def without_names(self) -> Self:
        """The same with digests in place of the names, which is all that a saved head needs."""
        return (
            self
            if self.nodes.dtype == np.uint64
            else self._replace(nodes=_digests(self.nodes), edges=_digests(self.edges))
        )

    def find(self, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
        """The known rows of `graph` and their values: none, if it lacks most of the sampled edges."""
        named: Named = graph
        nodes, edges = self.nodes, self.edges
        if nodes.dtype == np.uint64:
            named, nodes, edges = (
                Nodes(_digests(graph.nodes).view(np.int64)),
                nodes.view(np.int64),
                edges.view(np.int64),
            )
        ends = named.find(edges).reshape(2, -1)
        ends = ends[:, (ends >= 0).all(axis=0)]
        indptr, indices = graph.weights.indptr, graph.weights.indices
        # Indexing the matrix would make SciPy fill in the weights that a stored graph leaves out.
        if ends.size and np.mean([v in indices[indptr[u] : indptr[u + 1]] for u, v in ends.T]) < 0.5:
            return np.empty(0, np.int64), self.values[:0]
        if np.array_equal(nodes, named.nodes):
            return np.arange(graph.n_nodes), self.values
        rows = named.find(nodes)
        return rows[rows >= 0], self.values[rows >= 0]


def _digests(names: np.ndarray) -> np.ndarray:
    texts = (str(name).encode(errors="surrogatepass") for name in names.tolist())
    return np.frombuffer(b"".join(blake2b(text, digest_size=8).digest() for text in texts), "<u8")
