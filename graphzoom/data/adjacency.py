"""Checks a user's matrix and brings it to the one form that every stage relies on."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data.nodes import MOST_NODES
from graphzoom.errors import InputError
from graphzoom.linalg import position
from graphzoom.runtime import edge_blocks, kernel, run_kernel, scramble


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


def as_adjacency(matrix: Any) -> sp.csr_array:
    """`as_csr` for a matrix that must be square."""
    if sp.issparse(matrix) and matrix.shape[0] > MOST_NODES:
        raise InputError(f"a graph can have {MOST_NODES:,} nodes, and this one has more")
    matrix = as_csr(matrix, "the adjacency")
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the adjacency must be square, but its shape is {matrix.shape}")
    return matrix


def _check_pattern(matrix: Any) -> None:
    """Neither SciPy's conversions nor kernels check bounds. SciPy's own check passes some falling offsets."""
    matrix.check_format(full_check=False)
    width = matrix.shape[matrix.format == "csr"]
    # As an unsigned number, a negative index is too large.
    largest = matrix.indices.view(f"u{matrix.indices.itemsize}").max(initial=0)
    if (matrix.nnz and largest >= width) or (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("its indices are out of range or its offsets out of order")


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
    bits = data.view(f"u{data.itemsize}")
    counts = run_kernel(_survey, edge_blocks(matrix.indptr), matrix.indptr, matrix.indices, bits)
    loops, zeros, imbalance = map(sum, zip(*counts, strict=True))
    if loops or zeros:
        matrix.eliminate_zeros()
    if not imbalance % 2**64:
        return matrix, Changes(loops, zeros, 0, 0)
    both, uneven = _larger_direction(matrix)
    return both, Changes(loops, zeros, both.nnz - matrix.nnz, uneven)


def _larger_direction(forward: sp.csr_array) -> tuple[sp.csr_array, int]:
    """Return `forward.maximum(forward.T)`, and the number of pairs whose two weights differ."""
    backward = forward.tocsc()
    # The bits of positive floats are in the same order as the floats.
    sides = [
        (each.indptr, each.indices, each.data.view(f"u{each.data.itemsize}")) for each in (forward, backward)
    ]
    room = forward.indptr.astype(np.int64) + backward.indptr
    kind = np.int32 if max(room[-1], *forward.shape) < 2**31 else np.int64
    indptr, indices, bits = (
        np.zeros(len(room), kind),
        np.empty(room[-1], kind),
        np.empty(room[-1], sides[0][2].dtype),
    )
    blocks = edge_blocks(room, 1 << 20)
    uneven = sum(run_kernel(_merge, blocks, *sides, indptr[1:], indices, bits))
    np.cumsum(indptr, out=indptr)
    for part in (indices, bits):
        for block in blocks[1:]:  # each was written where it would start if no pair had both directions
            start, stop, written = indptr[block.start], indptr[block.stop], room[block.start]
            part[start:stop] = part[written : written + stop - start]
        part.resize(indptr[-1], refcheck=False)
    both = sp.csr_array((bits.view(forward.dtype), indices, indptr), shape=forward.shape)
    return both, uneven


@kernel
def _merge(
    start: int,
    stop: int,
    first: tuple,
    second: tuple,
    counts: np.ndarray,
    indices: np.ndarray,
    bits: np.ndarray,
) -> int:
    """Merge these rows of two matrices, keeping the larger entries. Count the first's that are raised.

    The loop has no branch on which side comes next, since that cannot be predicted.
    """
    out, raised = np.uint64(first[0][start]) + np.uint64(second[0][start]), 0
    for u in range(start, stop):
        i, i_end = np.uint64(first[0][u]), np.uint64(first[0][u + 1])
        j, j_end, row = np.uint64(second[0][u]), np.uint64(second[0][u + 1]), out
        while i < i_end and j < j_end:
            a, b = first[1][i], second[1][j]
            x, y = first[2][i] * np.uint64(a <= b), second[2][j] * np.uint64(b <= a)
            indices[out], bits[out] = min(a, b), max(x, y)
            raised += (a == b) & (y > x)
            i, j, out = i + np.uint64(a <= b), j + np.uint64(b <= a), out + np.uint64(1)
        for at in range(i, i_end):
            indices[out], bits[out], out = first[1][at], first[2][at], out + np.uint64(1)
        for at in range(j, j_end):
            indices[out], bits[out], out = second[1][at], second[2][at], out + np.uint64(1)
        counts[u] = out - row
    return raised


@kernel
def _survey(
    start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, bits: np.ndarray
) -> tuple[int, int, np.uint64]:
    """Zero the diagonal of these rows. Return the numbers of loops and of zeros, and an imbalance.

    The imbalance adds a hash of each entry above the diagonal and subtracts it below. Its total is 0 for a
    symmetric matrix, and otherwise with probability 2⁻⁶⁴. That spares symmetric input a transposition,
    which takes five times as long.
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
