"""PᵀAP for a clustering P, without forming P or an intermediate product."""

import numpy as np
import scipy.sparse as sp

from graphzoom.coarsening.mirroring import mirror
from graphzoom.linalg.lanes import prefetch
from graphzoom.runtime import (
    allocate,
    edge_blocks,
    fits,
    kernel,
    local_rows,
    map_tasks,
    run,
    shared,
    task_bytes,
    thread_count,
    write_rows,
)

_MOST_MIRRORED = 1 << 28  # entries. The writes of mirroring miss the cache ever more.


def membership(clusters: np.ndarray, weights: np.ndarray | None = None) -> sp.csr_array:
    """Return Pᵀ, (clusters, n): each row lists a cluster's members in rising order, with 1 or `weights`."""
    n = len(clusters)
    data = np.ones(n, np.float32) if weights is None else weights
    return sp.csc_array((data, clusters, np.arange(n + 1, dtype=clusters.dtype))).tocsr()


def contract(matrix: sp.csr_array, clusters: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
    """Return PᵀAP without its diagonal, and that diagonal, for a symmetric A and clusters 0 … k − 1."""
    small = matrix.nnz < _MOST_MIRRORED and fits(12 * matrix.nnz)
    contraction = _Contraction(matrix if small else shared(matrix), clusters)
    # Each coarse row needs room for all the edges of its members.
    sizes = np.diff(matrix.indptr)[contraction.members]
    room = np.r_[0, np.cumsum(sizes, dtype=np.int64)][contraction.member_ptr]
    return contraction.mirrored(room) if small else contraction.in_pieces(room)


class _Contraction:
    def __init__(self, matrix: sp.csr_array, clusters: np.ndarray) -> None:
        members = membership(clusters)
        self.matrix, self.clusters, self.k = matrix, clusters, members.shape[0]
        self.member_ptr, self.members = members.indptr, members.indices

    def sum_rows(
        self, rows: slice, upper: bool, columns: np.ndarray, sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Write coarse rows, unsorted, to `columns` and `sums`. Return their offsets and their diagonal."""
        member_ptr = self.member_ptr[rows.start : rows.stop + 1]
        graph = local_rows(self.matrix, self.members[member_ptr[0] : member_ptr[-1]])
        offsets, diagonal = np.empty(len(member_ptr), np.int64), np.empty(len(member_ptr) - 1, np.float32)
        layout = (member_ptr - member_ptr[0], self.clusters, rows.start, np.zeros(self.k), upper)
        _sum_rows(*graph, *layout, offsets, columns, sums, diagonal)
        return offsets, diagonal

    def mirrored(self, room: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
        """Sum the upper triangle only. Mirroring makes the result exactly symmetric, and sorts its rows."""
        matrix, k = self.matrix, self.k
        # Each block needs a table of all clusters, so there are few. Rows do not depend on the cuts.
        blocks = edge_blocks(room, max(1 << 16, matrix.nnz // (4 * thread_count())))
        columns, sums = np.empty(matrix.nnz, np.int32), np.empty(matrix.nnz, np.float32)
        starts, stops, diagonal = np.empty(k, np.int64), np.empty(k, np.int64), np.empty(k, np.float32)

        def upper(rows: slice) -> None:
            first = room[rows.start]
            offsets, diagonal[rows] = self.sum_rows(rows, True, columns[first:], sums[first:])
            starts[rows], stops[rows] = first + offsets[:-1], first + offsets[1:]

        run(upper, blocks)
        return mirror(starts, stops, columns, sums, matrix.indptr.dtype), diagonal

    def in_pieces(self, room: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
        """Count each row, and then sum it again into its place. That writes the result once and in order.

        The sums are exact in 64 bits unless weights differ by a factor of 10⁸, so both ways agree.
        """
        k, blocks = self.k, edge_blocks(room, int(min(task_bytes() / 64, 1 << 23)))

        def summed(rows: slice) -> tuple[sp.csr_array, np.ndarray]:
            size = room[rows.stop] - room[rows.start]
            columns, sums = np.empty(size, np.int32), np.empty(size, np.float32)
            offsets, diagonal = self.sum_rows(rows, False, columns, sums)
            return sp.csr_array((sums, columns, offsets.astype(np.int32)), shape=(len(diagonal), k)), diagonal

        def count(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            part, diagonal = summed(rows)
            return np.diff(part.indptr), diagonal

        counts, diagonal = map(np.concatenate, zip(*map_tasks(count, blocks, self.matrix), strict=True))
        indptr = np.r_[0, np.cumsum(counts, dtype=np.int64)]
        indptr = indptr.astype(np.int32 if indptr[-1] < 2**31 else np.int64)
        indices, data = (allocate(indptr[-1], kind, streamed=True) for kind in (indptr.dtype, np.float32))
        spans = {int(indptr[rows.start]): rows for rows in blocks if indptr[rows.start] < indptr[rows.stop]}

        def write(entries: slice, columns: np.ndarray, sums: np.ndarray) -> None:
            part = summed(spans[entries.start])[0]
            part.sort_indices()
            columns[:], sums[:] = part.indices, part.data

        write_rows(
            write, [slice(start, int(indptr[rows.stop])) for start, rows in spans.items()], indices, data
        )
        return sp.csr_array((data, indices, indptr), shape=(k, k)), diagonal


@kernel
def _sum_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    members: np.ndarray,
    member_ptr: np.ndarray,
    clusters: np.ndarray,
    start: int,
    totals: np.ndarray,
    upper: bool,
    offsets: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
    diagonal: np.ndarray,
) -> None:
    end, final = 0, len(members) - 1
    for row in range(len(diagonal)):
        offsets[row], c, listed = end, start + row, end
        floor = c - 1 if upper else -1  # all that is not wanted piles up here
        # Listing the clusters first lets the processor fetch many at once.
        for place in range(member_ptr[row], member_ptr[row + 1]):
            coming = indptr[members[min(place + 4, final)]]
            prefetch(indices, coming)
            prefetch(data, coming)
            u = members[place]
            for edge in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
                columns[listed], sums[listed] = max(clusters[np.uint32(indices[edge])], floor), data[edge]
                listed += 1
        for entry in range(end, listed):
            prefetch(totals, columns[min(entry + 24, listed - 1)])
            # No branches here: which triangle an edge falls in cannot be predicted.
            columns[end] = other = columns[entry]
            end += (other > floor) & (other != c) & (totals[other] == 0)
            totals[other] += sums[entry]
        for entry in range(offsets[row], end):
            sums[entry], totals[columns[entry]] = totals[columns[entry]], 0
        diagonal[row], totals[c] = totals[c], 0
    offsets[-1] = end
