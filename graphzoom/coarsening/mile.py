"""The coarsener of Liang, Gurukar and Parthasarathy, "MILE" (ICWSM 2021)."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.data import Graph
from graphzoom.linalg import with_data
from graphzoom.runtime import kernel


class MILECoarsener(BaseEstimator):
    """Merge nodes with the same neighbours, then match the rest along heavy edges, as MILE does.

    Nodes are visited by rising neighbour count. Each takes the free neighbour of largest
    A_uv / √(d_u d_v), where d includes the inner weight, unless the pair would hold more than 5·2^l
    original nodes at the new level l.
    """

    def enough(self, levels: int, nodes: int) -> bool:
        """The automatic depth: MILE's two levels."""
        return levels >= 2

    def assign(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """Return one node of each node's cluster."""
        matrix = graph.weights
        # The sum of random 64-bit keys, with wraparound, is a hash of a node's set of neighbours.
        keys = np.random.default_rng(0).bit_generator.random_raw(graph.n_nodes)
        hashes = with_data(matrix, np.ones(matrix.nnz, np.uint64)) @ keys
        _, first, group, counts = np.unique(
            hashes, return_index=True, return_inverse=True, return_counts=True
        )
        clusters = np.where((counts[group] > 1) & (graph.neighbor_counts > 0), first[group], -1)
        order = np.argsort(graph.neighbor_counts, kind="stable")
        roots, largest = np.sqrt(graph.volumes), 5.0 * 2.0 ** min(graph.level + 1, 64)
        _match(matrix.indptr, matrix.indices, matrix.data, order, roots, graph.sizes, largest, clusters)
        return clusters


@kernel
def _match(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    order: np.ndarray,
    roots: np.ndarray,
    sizes: np.ndarray,
    largest: float,
    clusters: np.ndarray,
) -> None:
    for u in order:
        if clusters[u] < 0:
            best, top = u, 0.0
            for edge in range(indptr[u], indptr[u + 1]):
                v = indices[edge]
                if clusters[v] < 0 and data[edge] / roots[v] > top and sizes[u] + sizes[v] <= largest:
                    best, top = v, data[edge] / roots[v]
            clusters[u] = clusters[best] = u
