"""Normalised adjacency matrices, and smoothing with them."""

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.sparse import product
from graphzoom.runtime import allocate, edge_blocks, kernel, run_kernel


def inverse_power(values: np.ndarray, exponent: float) -> np.ndarray:
    """Return `values ** -exponent` in float32, with 0 for 0."""
    values = values.astype(np.float32, copy=False)
    return np.power(values, np.float32(-exponent), out=np.zeros_like(values), where=values > 0)


def row_sums(matrix: sp.csr_array) -> np.ndarray:
    """(n,) float32 sums of the rows."""
    sums = np.empty(matrix.shape[0], np.float32)
    run_kernel(_sum_rows, edge_blocks(matrix.indptr, 1 << 19), matrix.indptr, matrix.data, sums)
    return sums


def rescaled(matrix: sp.csr_array, loops: np.ndarray, left: np.ndarray, right: np.ndarray) -> sp.csr_array:
    """Return diag(left) · (matrix + diag(loops)) · diag(right). Each row ends with its diagonal entry."""
    n = matrix.shape[0]
    kind = np.int32 if matrix.nnz + n < 2**31 else np.int64
    indptr = matrix.indptr.astype(kind) + np.arange(n + 1, dtype=kind)
    indices, data = (allocate(indptr[-1], each, streamed=True) for each in (kind, np.float32))
    factors = (np.ascontiguousarray(values, np.float32) for values in (loops, left, right))
    arrays = (matrix.indptr, matrix.indices, matrix.data, *factors, indices, data)
    run_kernel(_rescale, edge_blocks(matrix.indptr), *arrays)
    return sp.csr_array((data, indices, indptr), shape=matrix.shape)


def normalized(
    matrix: sp.csr_array,
    degrees: np.ndarray,
    loops: float | np.ndarray,
    left: float = 0.5,
    right: float = 0.5,
) -> sp.csr_array:
    """Return (D + Σ)^−left · (A + Σ) · (D + Σ)^−right, for D = diag(degrees) and Σ = diag(loops).

    The default exponents give the low-pass filter F_σ of Deng et al., "GraphZoom", ICLR 2020.
    """
    loops = np.broadcast_to(np.asarray(loops, np.float32), degrees.shape).copy()
    total = degrees + loops
    return rescaled(matrix, loops, inverse_power(total, left), inverse_power(total, right))


def smooth(
    operator: sp.csr_array, block: np.ndarray, steps: int, clusters: np.ndarray | None = None
) -> np.ndarray:
    """Return `operator ** steps @ block[clusters]`, or that of `block` itself. `block` is not changed."""
    if not steps:
        return block if clusters is None else block[clusters]
    first = operator
    if clusters is not None:
        # Reading through the clusters saves the copy, and the smaller block stays in cache.
        columns = clusters.astype(operator.indices.dtype, copy=False).take(operator.indices)
        first = sp.csr_array((operator.data, columns, operator.indptr), shape=(len(clusters), len(block)))
    result, spare = product(first, block), None
    del first
    for _ in range(steps - 1):
        result, spare = product(operator, result, spare), result
    return result


@kernel
def _sum_rows(start: int, stop: int, indptr: np.ndarray, data: np.ndarray, sums: np.ndarray) -> None:
    for u in range(start, stop):
        total = 0.0
        for entry in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
            total += data[entry]
        sums[u] = total


@kernel
def _rescale(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    loops: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    new_indices: np.ndarray,
    new_data: np.ndarray,
) -> None:
    for u in range(start, stop):
        for edge in range(indptr[u], indptr[u + 1]):
            new_indices[edge + u] = indices[edge]
            new_data[edge + u] = left[u] * data[edge] * right[indices[edge]]
        new_indices[indptr[u + 1] + u] = u
        new_data[indptr[u + 1] + u] = left[u] * loops[u] * right[u]
