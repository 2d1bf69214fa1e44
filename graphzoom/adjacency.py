"""Checks a user's matrix and brings it to the one form that every stage relies on."""

from collections.abc import Callable, Sequence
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


def as_csr(matrix: Any, what: str, copy: bool = True) -> sp.csr_array:
    """Return a real dense or sparse matrix as CSR, with sorted rows and repeats added up.

    The type is float32 where that loses nothing, else float64. Without `copy`, `matrix` may be changed.
    """
    try:
        matrix = matrix if sp.issparse(matrix) else np.asarray(matrix)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise ValueError(f"it has shape {matrix.shape} and type {matrix.dtype}")
        exact = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
        form = getattr(matrix, "format", "dense")
        if form in ("csr", "csc"):
            _check_pattern(matrix)
        # The cast comes first, since repeats would overflow a small integer type. `astype` would sort them.
        cast = (
            sp.coo_array(matrix, dtype=exact)
            if form == "coo"
            else matrix.astype(exact, copy=copy and form == "csr")
        )
        result = sp.csr_array(cast)
        if form not in ("csr", "csc"):
            _check_pattern(result)
    except ValueError as error:
        raise InputError(f"{what} must be a two-dimensional matrix of real numbers: {error}") from None
    result.sum_duplicates()
    if max(result.nnz, *result.shape) < 2**31:
        result.indptr = result.indptr.astype(np.int32, copy=False)
        result.indices = result.indices.astype(np.int32, copy=False)
    return result


def _check_pattern(matrix: Any) -> None:
    """Neither SciPy's conversions nor kernels check bounds. SciPy's own check passes some falling offsets."""
    matrix.check_format(full_check=False)
    width = matrix.shape[matrix.format == "csr"]
    # As an unsigned number, a negative index is too large.
    largest = matrix.indices.view(f"u{matrix.indices.itemsize}").max(initial=0)
    if (matrix.nnz and largest >= width) or (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("its indices are out of range or its offsets out of order")


def position(matrix: sp.csr_array, entries: Any) -> tuple[Any, Any]:
    """Return the rows and columns of `matrix.data[entries]`, for one entry or an array of them."""
    entries = np.asarray(entries, matrix.indptr.dtype)  # or the search would convert all of `indptr`
    return np.searchsorted(matrix.indptr, entries, side="right") - 1, matrix.indices[entries]


def check_weights(weights: np.ndarray, describe: Callable[[int], tuple[object, ...]]) -> None:
    """Refuse a weight that is negative or not finite. `describe(entry)` gives its ends and its spelling."""
    if (entry := first_invalid(weights)) is not None:
        first, second, weight = describe(entry)
        raise InputError(
            f"the edge from {str(first)!r} to {str(second)!r} has the weight {weight}; "
            "weights must be finite and not negative"
        )


def first_invalid(weights: np.ndarray) -> int | None:
    """Return the place of the first weight that is negative or not finite, if there is one."""
    if weights.min(initial=0) >= 0 and weights.max(initial=0) < np.inf:
        return None
    return int(((weights >= 0) & (weights < np.inf)).argmin())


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
    data = matrix.data
    check_weights(data, lambda entry: (*(nodes[end] for end in position(matrix, entry)), f"{data[entry]:g}"))
    counts = run_kernel(_survey, edge_blocks(matrix.indptr), *_arrays(matrix))
    loops, zeros, imbalance = map(sum, zip(*counts, strict=True))
    if loops or zeros:
        matrix.eliminate_zeros()
    if not imbalance % 2**64:
        return matrix, Changes(loops, zeros, 0, 0)
    both, uneven = _larger_direction(matrix)
    return both, Changes(loops, zeros, both.nnz - matrix.nnz, uneven)


def _arrays(matrix: sp.csr_array | sp.csc_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The three arrays, with the weights as their bits. Those of positive floats have the same order."""
    return matrix.indptr, matrix.indices, matrix.data.view(f"u{matrix.data.itemsize}")


def _larger_direction(matrix: sp.csr_array) -> tuple[sp.csr_array, int]:
    """Return `matrix.maximum(matrix.T)`, and the number of pairs whose two weights differ."""
    given, mirrored = _arrays(matrix), _arrays(matrix.tocsc())
    room = given[0].astype(np.int64) + mirrored[0]
    kind = np.int32 if max(room[-1], len(room)) < 2**31 else np.int64
    indptr, indices, bits = (
        np.zeros(len(room), kind),
        np.empty(room[-1], kind),
        np.empty(room[-1], given[2].dtype),
    )
    blocks = edge_blocks(room)
    uneven = sum(run_kernel(_merge, blocks, *given, *mirrored, indptr[1:], indices, bits))
    np.cumsum(indptr, out=indptr)
    for part in (indices, bits):
        # Each block was written where it would start if no pair had both directions.
        for block in blocks:
            start, stop, written = indptr[block.start], indptr[block.stop], room[block.start]
            part[start:stop] = part[written : written + stop - start]
        part.resize(indptr[-1], refcheck=False)
    return sp.csr_array((bits.view(matrix.dtype), indices, indptr), shape=matrix.shape), uneven


@kernel
def _merge(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    bits: np.ndarray,
    other_indptr: np.ndarray,
    other_indices: np.ndarray,
    other_bits: np.ndarray,
    counts: np.ndarray,
    new_indices: np.ndarray,
    new_bits: np.ndarray,
) -> int:
    """Merge these rows of two matrices, keeping the larger entries. Count the first's that are raised."""
    out, raised, one = np.uint64(indptr[start]) + np.uint64(other_indptr[start]), 0, np.uint64(1)
    for u in range(start, stop):
        i, end = np.uint64(indptr[u]), np.uint64(indptr[u + 1])
        j, other_end, first = np.uint64(other_indptr[u]), np.uint64(other_indptr[u + 1]), out
        while i < end or j < other_end:
            if j == other_end or (i < end and indices[i] < other_indices[j]):
                new_indices[out], new_bits[out], i = indices[i], bits[i], i + one
            elif i == end or other_indices[j] < indices[i]:
                new_indices[out], new_bits[out], j = other_indices[j], other_bits[j], j + one
            else:
                new_indices[out], new_bits[out] = indices[i], max(bits[i], other_bits[j])
                raised += other_bits[j] > bits[i]
                i, j = i + one, j + one
            out += one
        counts[u] = out - first
    return raised


@kernel
def _survey(
    start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, bits: np.ndarray
) -> tuple[int, int, np.uint64]:
    """Zero the diagonal of these rows. Return the numbers of loops and of zeros, and an imbalance.

    The imbalance adds a hash of each entry above the diagonal and subtracts it below. Its total is 0 for a
    symmetric matrix, and otherwise with probability 2⁻⁶⁴. That spares symmetric input a transposition.
    """
    loops, zeros, imbalance = 0, 0, np.uint64(0)
    digits = np.uint64(bits.itemsize * 8 - 1)
    for u in range(start, stop):
        for edge in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
            v, weight = indices[edge], np.uint64(bits[edge])
            if weight == 0 or weight >> digits:  # only −0.0 can have the sign
                zeros += 1
            elif u == v:
                loops += 1
                bits[edge] = 0
            else:
                pair = np.uint64(min(u, v)) << np.uint64(32) | np.uint64(max(u, v))
                imbalance += scramble(scramble(pair) + weight) * np.uint64((u - v) >> 63 | 1)
    return loops, zeros, imbalance
