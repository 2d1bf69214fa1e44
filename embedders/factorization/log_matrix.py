"""The sparse log matrix of ProNE (Zhang et al., IJCAI 2019)."""

from functools import partial

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.linalg import leading_subspace, normalized, product, with_data, working_width


def log_subspace(graph: Graph, width: int, rounds: int, rng: np.random.Generator) -> np.ndarray:
    """Return UΣ of the log matrix, up to a rotation, at least `width` wide."""
    forward, backward = (partial(product, matrix) for matrix in log_matrices(graph))
    return leading_subspace(forward, backward, graph.n_nodes, working_width(width), rounds, rng)


def log_matrices(graph: Graph) -> tuple[sp.csr_array, sp.csr_array]:
    """Return M and Mᵀ, with M_uv = ln R_uv − ln ν_v on the edges.

    R is the random walk, in which a node's inner weight is a self-loop, and ν ∝ (column sums of R)^0.75.
    """
    matrix = normalized(graph.weights, graph.degrees, graph.inner_weights, left=0, right=0)
    matrix.eliminate_zeros()
    if not matrix.nnz:
        return matrix, matrix
    degrees = np.where(np.diff(matrix.indptr), graph.volumes, np.float32(1))
    noise = product(matrix, 1 / degrees[:, None]).ravel() ** 0.75
    # A matrix of one entry would have ν = 1, and that entry would be ln 1 − ln 1.
    log_noise = np.log(np.maximum(noise, np.float32(1e-30)) / (noise.sum() + np.float32(matrix.nnz == 1)))
    logs, log_degrees, counts = np.log(matrix.data), np.log(degrees), np.diff(matrix.indptr)

    def less(by_row: np.ndarray, by_column: np.ndarray) -> sp.csr_array:
        return with_data(matrix, logs - np.repeat(by_row, counts) - by_column[matrix.indices])

    # The pattern is symmetric, so the transpose only swaps the two vectors.
    return less(log_degrees, log_noise), less(log_noise, log_degrees)
