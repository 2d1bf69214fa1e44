"""Checks a user's matrix and brings it to the one form that every stage relies on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import InputError
from graphzoom.jit import kernel, scramble
from graphzoom.parallel import edge_blocks, run_kernel


class Changes(NamedTuple):
    """What `simplify` found."""

    loops: int  # self-loops dropped
    zeros: int  # stored zeros dropped
    one_way: int  # pairs joined in one direction only
    uneven: int  # pairs whose two directions have different weights


def as_csr(matrix: Any, what: str) -> sp.csr_array:
    """Return a CSR copy of a real dense or sparse matrix, with sorted rows and repeats added up.

    The type is float32 where that loses nothing, else float64.
    """
    try:
        matrix = matrix if sp.issparse(matrix) else np.asarray(matrix)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise ValueError(f"it has shape {matrix.shape} and type {matrix.dtype}")
        exact = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
        # The cast comes first, since repeats would overflow a small integer type.
        result = sp.csr_array(matrix.astype(exact, copy=getattr(matrix, "format", "") == "csr"))
        # Kernels do not check bounds, so an index out of range must never reach them.
        result.check_format(full_check=True)
    except ValueError as error:
        raise InputError(f"{what} must be a two-dimensional matrix of real numbers: {error}") from None
    result.sum_duplicates()
    if max(result.nnz, *result.shape) < 2**31:
        result.indptr = result.indptr.astype(np.int32, copy=False)
        result.indices = result.indices.astype(np.int32, copy=False)
    return result


def position(matrix: sp.csr_array, entry: int) -> tuple[int, int]:
    """Return the row and column of `matrix.data[entry]`."""
    return int(np.searchsorted(matrix.indptr, entry, side="right")) - 1, int(matrix.indices[entry])


def is_laplacian(matrix: sp.csr_array) -> bool:
    """Whether a square matrix is D − A: negative off the diagonal, with rows or columns that sum to zero."""
    if not matrix.nnz or not matrix.data.min() < 0:
        return False
    degrees = matrix.diagonal()
    if not np.isfinite(matrix.data).all() or np.count_nonzero(matrix.data > 0) != np.count_nonzero(
        degrees > 0
    ):
        return False
    # Files round their values.
    if any((np.abs(matrix.sum(axis=axis)) <= 1e-3 * degrees).all() for axis in (0, 1)):
        return True
    if degrees.any() and np.allclose(degrees[degrees != 0], 1):
        raise InputError(
            "the matrix looks like a normalised Laplacian, which has lost the degrees; "
            "pass the adjacency or D − A"
        )
    return False


def simplify(matrix: sp.csr_array, nodes: np.ndarray | Sequence[object]) -> tuple[sp.csr_array, Changes]:
    """Make a square result of `as_csr` symmetric, without loops or stored zeros. It may be changed.

    Of the two directions of a pair the larger counts. `nodes` names the culprit of an invalid weight.
    """
    bits = matrix.data.view(f"u{matrix.data.itemsize}")
    invalid, loops, zeros, imbalance = _survey(matrix.indptr, matrix.indices, matrix.data, bits)
    if invalid >= 0:
        first, second = (str(nodes[end]) for end in position(matrix, invalid))
        raise InputError(
            f"the edge from {first!r} to {second!r} has the weight {matrix.data[invalid]:g}; "
            "weights must be finite and not negative"
        )
    if loops or zeros:
        matrix.eliminate_zeros()
    if not imbalance:
        return matrix, Changes(loops, zeros, 0, 0)
    both = sp.csr_array(matrix.maximum(matrix.T))  # its rows are sorted, since those of both parts are
    parts = (matrix.indices, matrix.data, both.indptr, both.indices, both.data)
    uneven = sum(run_kernel(_count_raised, edge_blocks(matrix.indptr), matrix.indptr, *parts))
    return both, Changes(loops, zeros, both.nnz - matrix.nnz, uneven)


@kernel
def _count_raised(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    new_indptr: np.ndarray,
    new_indices: np.ndarray,
    new_data: np.ndarray,
) -> int:
    """Count the entries of these rows that are larger in a new matrix, which has all of them and more."""
    count = 0
    for u in range(start, stop):
        at = new_indptr[u]
        for edge in range(indptr[u], indptr[u + 1]):
            while new_indices[at] != indices[edge]:
                at += 1
            count += new_data[at] > data[edge]
    return count


@kernel
def _survey(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, bits: np.ndarray
) -> tuple[int, int, int, np.uint64]:
    """Zero the diagonal. Return the first invalid entry or -1, the loops, the zeros and an imbalance.

    The imbalance adds a hash of each entry above the diagonal and subtracts it below. It is 0 for a
    symmetric matrix, and otherwise with probability 2⁻⁶⁴. That spares symmetric input a transposition.
    """
    loops, zeros, imbalance = 0, 0, np.uint64(0)
    for u in range(len(indptr) - 1):
        for edge in range(indptr[u], indptr[u + 1]):
            v = indices[edge]
            if not 0 <= data[edge] < np.inf:
                return edge, 0, 0, imbalance
            if data[edge] == 0:
                zeros += 1
            elif u == v:
                loops += 1
                data[edge] = 0
            else:
                pair = np.uint64(min(u, v)) << np.uint64(32) | np.uint64(max(u, v))
                mark = scramble(scramble(pair) + np.uint64(bits[edge]))
                imbalance += mark if u < v else -mark
    return -1, loops, zeros, imbalance
