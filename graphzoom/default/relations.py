"""Gives each kind of edge an equal say."""

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Edges, Graph
from graphzoom.linalg import with_data
from graphzoom.runtime import allocate, edge_blocks, kernel, run_kernel


def with_even_relations(graph: Graph, most: float) -> Graph:
    """Return the graph with the edges of each relation scaled up, by at most `most`, to one total weight.

    Otherwise a paper's many words would drown its one venue. The mean weight stays 1.
    """
    relations, matrix = graph.relations or {}, graph.weights
    totals = {
        name: relations[name].data.sum(dtype=float) for name in sorted(relations) if relations[name].nnz
    }
    if len(totals) < 2:
        return graph
    data = allocate(matrix.nnz, streamed=True)
    data[:] = matrix.data
    for name, total in totals.items():
        pattern, factor = (relations[name].indptr, relations[name].indices), max(totals.values()) / total
        arguments = matrix.indptr, matrix.indices, matrix.data, *pattern, np.float32(min(factor, most)), data
        run_kernel(_raise, edge_blocks(matrix.indptr), *arguments)
    data /= np.float32(data.mean(dtype=float))
    weights: sp.csr_array = with_data(matrix, data)
    edges = Edges(
        None, relations, graph.arcs, unit=graph.unit, weights=weights, inner_weights=graph.inner_weights
    )
    return graph.replace(edges=edges)


@kernel
def _raise(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    relation_indptr: np.ndarray,
    relation_indices: np.ndarray,
    factor: np.float32,
    result: np.ndarray,
) -> None:
    """An edge in several relations gets the largest of their factors. The rows of both are sorted."""
    for u in range(start, stop):
        at = relation_indptr[u]
        for edge in range(indptr[u], indptr[u + 1]):
            if at < relation_indptr[u + 1] and relation_indices[at] == indices[edge]:
                result[edge] = max(result[edge], factor * weights[edge])
                at += 1
