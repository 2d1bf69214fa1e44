"""Smoothed random vectors. Nodes on which they agree can merge without harm to the low frequencies."""

import numpy as np

from graphzoom.data import Graph
from graphzoom.linalg import normalized, random_block, smooth, unit_rows
from graphzoom.linalg.lanes import prefetch
from graphzoom.runtime import edge_blocks, run_kernel, vector_kernel


def smooth_vectors(graph: Graph, count: int, rng: np.random.Generator, centered: bool = False) -> np.ndarray:
    """Return T = F² T₀ for the filter F with σ = 0.1 and `count` columns uniform on [−1, 1].

    Zero columns pad the width to a multiple of 8.
    """
    vectors = random_block(graph.n_nodes, -(-count // 8) * 8, rng)
    vectors[:, count:] = 0
    if centered:
        vectors -= vectors.mean(axis=0, dtype=np.float64)
    return smooth(normalized(graph.weights, graph.degrees, 0.1), vectors, 2)


def affinities(graph: Graph, vectors: np.ndarray) -> np.ndarray:
    """Return (T_u·T_v)² / (‖T_u‖² ‖T_v‖²) for each stored edge, or 0 at a zero row."""
    matrix = graph.weights
    result = np.empty(matrix.nnz, np.float32)
    units = unit_rows(vectors.copy())
    run_kernel(_affinities, edge_blocks(matrix.indptr), matrix.indptr, matrix.indices, units, result)
    return result


@vector_kernel
def _affinities(
    start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, units: np.ndarray, result: np.ndarray
) -> None:
    width, final = units.shape[1], len(indices) - 1
    for u in range(start, stop):
        for edge in range(indptr[u], indptr[u + 1]):
            prefetch(units, indices[min(edge + 12, final)] * width)
            cosine, v = np.float32(0), indices[edge]
            for j in range(width):
                cosine += units[u, j] * units[v, j]
            result[edge] = cosine * cosine
