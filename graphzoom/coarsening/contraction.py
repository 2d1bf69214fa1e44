"""PᵀAP for a clustering P, without forming P or an intermediate product."""

import numpy as np
import scipy.sparse as sp

from graphzoom.jit import kernel
from graphzoom.linalg.lanes import prefetch
from graphzoom.parallel import edge_blocks, run_kernel, thread_count


def membership(clusters: np.ndarray, weights: np.ndarray | None = None) -> sp.csr_array:
    """Return Pᵀ, (clusters, n): each row lists a cluster's members in rising order, with 1 or `weights`."""
    n = len(clusters)
    data = np.ones(n, np.float32) if weights is None else weights
    return sp.csc_array((data, clusters, np.arange(n + 1, dtype=clusters.dtype))).tocsr()


def contract(matrix: sp.csr_array, clusters: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
    """Return PᵀAP without its diagonal, and that diagonal, for a symmetric A and clusters 0 … k − 1.

    Only the upper triangle is summed. Mirroring it makes the result exactly symmetric, and sorts its rows.
    """
    members = membership(clusters)
    k = members.shape[0]
    # Each coarse row has room for all the edges of its members.
    room = np.r_[0, np.cumsum(np.diff(matrix.indptr)[members.indices], dtype=np.int64)][members.indptr]
    columns, sums = np.empty(matrix.nnz + 1, np.int32), np.empty(matrix.nnz + 1, np.float32)
    starts, stops, diagonal = np.empty(k, np.int64), np.empty(k, np.int64), np.empty(k, np.float32)
    # Each block needs a table of all clusters, so there are few. Rows do not depend on the cuts.
    blocks = edge_blocks(room, max(1 << 16, matrix.nnz // (4 * thread_count())))
    graph = (matrix.indptr, matrix.indices, matrix.data, clusters, members.indptr, members.indices)
    run_kernel(_upper_rows, blocks, *graph, room, starts, stops, columns, sums, diagonal)
    size = 2 * int((stops - starts).sum())
    indptr, indices = np.zeros(k + 1, matrix.indptr.dtype), np.empty(size, matrix.indices.dtype)
    data = np.empty(size, np.float32)
    _mirror(starts, stops, columns, sums, indptr, indices, data)
    return sp.csr_array((data, indices, indptr), shape=(k, k)), diagonal


@kernel
def _upper_rows(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    clusters: np.ndarray,
    member_ptr: np.ndarray,
    members: np.ndarray,
    room: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
    diagonal: np.ndarray,
) -> None:
    totals = np.zeros(len(starts), np.float64)
    end, final = room[start], len(members) - 1
    for c in range(start, stop):
        starts[c] = first = end
        for place in range(member_ptr[c], member_ptr[c + 1]):
            coming = indptr[members[min(place + 4, final)]]
            prefetch(indices, coming)
            prefetch(data, coming)
            u = members[place]
            for edge in range(indptr[u], indptr[u + 1]):
                # No branches here: which triangle an edge falls in cannot be predicted.
                other = max(clusters[indices[edge]], c - 1)
                columns[end] = other
                end += (other > c) & (totals[other] == 0)
                totals[other] += data[edge]
        stops[c] = end
        for entry in range(first, end):
            sums[entry], totals[columns[entry]] = totals[columns[entry]], 0
        diagonal[c] = totals[c]


@kernel
def _mirror(
    starts: np.ndarray,
    stops: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
) -> None:
    k = len(starts)
    for c in range(k):
        indptr[c + 1] += stops[c] - starts[c]
        for entry in range(starts[c], stops[c]):
            indptr[columns[entry] + 1] += 1
    for c in range(k):
        indptr[c + 1] += indptr[c]
    ends = indptr[:-1].copy()
    for c in range(k):  # upper to lower
        for entry in range(starts[c], stops[c]):
            other = columns[entry]
            indices[ends[other]], data[ends[other]] = c, sums[entry]
            ends[other] += 1
    for c in range(k):  # and back, now in order
        for entry in range(indptr[c], ends[c]):
            other = indices[entry]
            indices[ends[other]], data[ends[other]] = c, data[entry]
            ends[other] += 1
