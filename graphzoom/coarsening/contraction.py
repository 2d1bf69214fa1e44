"""PᵀAP for a clustering P, without forming P or an intermediate product."""

import numpy as np
import scipy.sparse as sp

from graphzoom.coarsening.mirroring import mirror
from graphzoom.linalg.lanes import AHEAD, prefetch, prefetch_span
from graphzoom.runtime import (
    allocate,
    edge_blocks,
    even_blocks,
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
_WAVE = 18  # pieces whose samples are in memory at once


def membership(clusters: np.ndarray, weights: np.ndarray | None = None) -> sp.csr_array:
    """Return Pᵀ, (clusters, n): each row lists a cluster's members in rising order, with 1 or `weights`."""
    n = len(clusters)
    data = np.ones(n, np.float32) if weights is None else weights
    return sp.csc_array((data, clusters, np.arange(n + 1, dtype=clusters.dtype))).tocsr()


def contract(matrix: sp.csr_array, clusters: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
    """Return PᵀAP without its diagonal, and that diagonal, for a symmetric A and clusters 0 … k − 1."""
    small = matrix.nnz < _MOST_MIRRORED and fits(12 * matrix.nnz)
    contraction = _Contraction(matrix if small else shared(matrix), clusters)
    return contraction.mirrored() if small else contraction.in_pieces()


def contract_thinly(
    matrix: sp.csr_array, clusters: np.ndarray, kept: float
) -> tuple[sp.csr_array, np.ndarray, np.ndarray]:
    """`contract`, with at most ⌈√(`kept` · k)⌉ of a row's k entries, unsorted. Also return each row's k.

    Coarsening leaves far fewer nodes, but nearly all the edges. The sample is systematic: heavy entries
    stay, and each run of light ones gives its weight to one of them. So a row about keeps its sum.
    """
    return _Contraction(shared(matrix), clusters).thinned(kept)


class _Contraction:
    def __init__(self, matrix: sp.csr_array, clusters: np.ndarray) -> None:
        members = membership(clusters)
        self.matrix, self.clusters, self.k = matrix, clusters, members.shape[0]
        self.member_ptr, self.members = members.indptr, members.indices
        # Each coarse row needs room for all the edges of its members.
        self.room = np.r_[0, np.cumsum(np.bincount(clusters, np.diff(matrix.indptr)), dtype=np.int64)]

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

    def mirrored(self) -> tuple[sp.csr_array, np.ndarray]:
        """Sum the upper triangle only. Mirroring makes the result exactly symmetric, and sorts its rows."""
        matrix, k, room = self.matrix, self.k, self.room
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

    def in_pieces(self) -> tuple[sp.csr_array, np.ndarray]:
        """Count each row, and then sum it again into its place. That writes the result once and in order.

        The sums are exact in 64 bits unless weights differ by a factor of 10⁸, so both ways agree.
        """
        k, blocks = self.k, edge_blocks(self.room, _piece_size())

        def summed(rows: slice) -> tuple[sp.csr_array, np.ndarray]:
            columns, sums = self._buffers(rows)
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

    def thinned(self, kept: float) -> tuple[sp.csr_array, np.ndarray, np.ndarray]:
        k, sizes = self.k, np.diff(self.room)
        blocks = edge_blocks(self.room, min(_piece_size(), max(1 << 16, self.matrix.nnz // 12)))
        most = int(np.minimum(np.ceil(np.sqrt(kept * np.maximum(sizes, 1))), sizes).sum())
        kind = np.int32 if most < 2**31 else np.int64
        indices, data = (allocate(most, each, streamed=True) for each in (kind, np.float32))
        indptr, diagonal, counts = np.zeros(k + 1, kind), np.empty(k, np.float32), np.empty(k, np.int32)

        def sample(rows: slice) -> tuple[np.ndarray, ...]:
            columns, sums = self._buffers(rows)
            offsets, diagonal = self.sum_rows(rows, False, columns, sums)
            stops = _thin(offsets, columns, sums, float(kept))
            return stops, columns[: stops[-1]].copy(), sums[: stops[-1]].copy(), diagonal, np.diff(offsets)

        for wave in even_blocks(len(blocks), max(_WAVE, thread_count())):
            for rows, part in zip(blocks[wave], map_tasks(sample, blocks[wave], self.matrix), strict=True):
                indptr[rows.start + 1 : rows.stop + 1] = indptr[rows.start] + part[0]
                entries = slice(indptr[rows.start], indptr[rows.stop])
                indices[entries], data[entries], diagonal[rows], counts[rows] = part[1:]
        result = sp.csr_array((k, k), dtype=np.float32)
        # The constructor would copy arrays that are under half used.
        result.indptr, result.indices, result.data = indptr, indices[: indptr[-1]], data[: indptr[-1]]
        return result, diagonal, counts

    def _buffers(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        size = self.room[rows.stop] - self.room[rows.start]
        return np.empty(size, np.int32), np.empty(size, np.float32)


def _piece_size() -> int:
    """The entries that one task may sum."""
    return int(min(task_bytes() / 64, 1 << 23))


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
    # Three long loops, since the processor can fetch far ahead in each.
    listed, final = np.uint64(0), len(members) - 1
    for row in range(len(diagonal)):
        for place in range(member_ptr[row], member_ptr[row + 1]):
            prefetch(indptr, members[min(place + 32, final)])
            coming = indptr[members[min(place + 12, final)]]
            prefetch_span(indices, coming, 17)
            prefetch_span(data, coming, 17)
            u = members[place]
            for edge in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
                columns[listed], sums[listed] = indices[edge], data[edge]
                listed += np.uint64(1)
        offsets[row + 1] = listed
    last, ahead = listed - np.uint64(1), np.uint64(AHEAD)
    for entry in range(listed):
        prefetch(clusters, columns[min(entry + ahead, last)])
        columns[entry] = clusters[np.uint32(columns[entry])]
    first = end = np.uint64(0)
    for row in range(len(diagonal)):
        c, begin, stop = start + row, end, np.uint64(offsets[row + 1])
        floor = c - 1 if upper else -1  # all that is not wanted piles up here
        for entry in range(first, stop):
            prefetch(totals, columns[min(entry + ahead, last)])
            # No branches here: which triangle an edge falls in cannot be predicted.
            columns[end] = other = max(columns[entry], floor)
            end += np.uint64((other > floor) & (other != c) & (totals[np.uint64(other)] == 0))
            totals[np.uint64(other)] += sums[entry]
        for entry in range(begin, end):
            slot = np.uint32(columns[entry])
            sums[entry], totals[slot] = totals[slot], 0
        offsets[row], first, diagonal[row], totals[c] = begin, stop, totals[c], 0
    offsets[-1] = end


@kernel
def _thin(offsets: np.ndarray, columns: np.ndarray, sums: np.ndarray, kept: float) -> np.ndarray:
    """Move each row's sample to the front, and return where each ends."""
    stops, end = np.empty(len(offsets) - 1, np.int64), np.uint64(0)
    for row in range(len(stops)):
        first, last = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        wanted, begin = np.ceil(np.sqrt(kept * (last - first))), end
        if wanted >= last - first:
            for entry in range(first, last):
                columns[end], sums[end] = columns[entry], sums[entry]
                end += np.uint64(1)
        else:
            step, passed = sums[first:last].sum() / np.float32(wanted), 0.5
            for entry in range(first, last):
                # An entry is taken if the running sum of the shares passes a whole number.
                before, passed = passed, passed + np.float64(min(sums[entry] / step, np.float32(1)))
                columns[end], sums[end] = columns[entry], max(sums[entry], step)
                end += np.uint64(np.int64(passed) > np.int64(before))
            end = min(end, begin + np.uint64(wanted))  # whatever the rounding
        stops[row] = end
    return stops
