"""The default embedder: a truncated SVD of a sparse matrix, with no training."""

from functools import partial

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from graphzoom.errors import check_integer
from graphzoom.graph import Graph, with_data
from graphzoom.linalg import leading_subspace, normalized, product, whiten, working_width


class AutoEmbedder(BaseEstimator):
    """The leading singular vectors of the sparse log matrix of ProNE (Zhang et al., IJCAI 2019).

    Features are left to the refiner. An isolated node gets a zero vector.

    Parameters
    ----------
    rounds : subspace iterations of the randomised SVD
    """

    # This is half a method: the smoothing is the refiner's, even at `levels=0`.
    needs_refinement = True

    def __init__(self, rounds: int = 2) -> None:
        self.rounds = rounds

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("rounds", self.rounds, 0)

    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
        """Return (n, n_components) unit rows."""
        forward, backward = (partial(product, matrix) for matrix in log_matrices(graph))
        vectors = leading_subspace(
            forward, backward, graph.n_nodes, working_width(n_components), self.rounds, rng
        )
        return whiten(vectors, n_components)


def log_matrices(graph: Graph) -> tuple[sp.csr_array, sp.csr_array]:
    """Return M and Mᵀ, with M_uv = ln R_uv − ln ν_v on the edges.

    R is the random walk, in which a node's inner weight is a self-loop, and ν ∝ (column sums of R)^0.75.
    """
    loops = graph.inner_weights
    matrix = normalized(graph.weights, graph.degrees, loops, left=0, right=0)
    matrix.eliminate_zeros()
    if not matrix.nnz:
        return matrix, matrix
    degrees = np.where(np.diff(matrix.indptr), graph.degrees + loops, np.float32(1))
    noise = product(matrix, 1 / degrees[:, None]).ravel() ** 0.75
    # A matrix of one entry would have ν = 1, and that entry would be ln 1 − ln 1.
    log_noise = np.log(np.maximum(noise, np.float32(1e-30)) / (noise.sum() + np.float32(matrix.nnz == 1)))
    logs, log_degrees, counts = np.log(matrix.data), np.log(degrees), np.diff(matrix.indptr)

    def less(by_row: np.ndarray, by_column: np.ndarray) -> sp.csr_array:
        return with_data(matrix, logs - np.repeat(by_row, counts) - by_column[matrix.indices])

    # The pattern is symmetric, so the transpose only swaps the two vectors.
    return less(log_degrees, log_noise), less(log_noise, log_degrees)
