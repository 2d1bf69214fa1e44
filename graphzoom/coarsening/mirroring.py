"""A symmetric matrix with sorted rows from its unsorted upper triangle, by transposing twice."""

from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.runtime import allocate, edge_blocks, kernel, run, thread_count

_MOST_THREADS = 8  # each needs a table of all columns


def mirror(
    starts: np.ndarray, stops: np.ndarray, columns: np.ndarray, sums: np.ndarray, kind: np.dtype
) -> sp.csr_array:
    """Return U + Uᵀ with sorted rows. Row c of U is `starts[c] : stops[c]`; U has under 2³⁰ entries."""
    k, down = len(starts), _Transposition(starts, stops, columns)
    indptr = np.r_[0, np.cumsum(down.counts + stops - starts)]
    indices, data = allocate(indptr[-1], kind), allocate(indptr[-1])
    middles = indptr[:-1] + down.counts
    down.write(sums, indptr[:-1], indices, data)
    _Transposition(indptr[:-1], middles, indices).write(
        data, middles, indices, data
    )  # and back, now in order
    return sp.csr_array((data, indices, indptr.astype(kind)), shape=(k, k))


class _Transposition:
    """A counting sort of a square matrix's entries by column. The result does not depend on the threads."""

    def __init__(self, starts: np.ndarray, stops: np.ndarray, columns: np.ndarray) -> None:
        self.rows, bounds = (starts, stops, columns), np.r_[0, np.cumsum(stops - starts)]
        self.blocks = edge_blocks(bounds, max(1 << 16, bounds[-1] // min(thread_count(), _MOST_THREADS) + 1))
        # Row b counts, for each column, the entries of the blocks before b.
        self.before = np.zeros((len(self.blocks) + 1, len(starts)), np.int32)
        self._run(_count, self.before[1:])
        for earlier, later in pairwise(self.before):
            later += earlier
        self.counts = self.before[-1]

    def write(self, values: np.ndarray, begins: np.ndarray, indices: np.ndarray, data: np.ndarray) -> None:
        """Write each column c to `indices` and `data`, from `begins[c]` on."""
        self._run(_scatter, self.before[:-1] + begins.astype(np.int32), values, indices, data)

    def _run(self, function: Any, tables: np.ndarray, *arrays: np.ndarray) -> None:
        jobs = list(zip(self.blocks, tables, strict=True))
        run(lambda job: function(job[0].start, job[0].stop, *self.rows, job[1], *arrays), jobs)


@kernel
def _count(
    start: int, stop: int, starts: np.ndarray, stops: np.ndarray, columns: np.ndarray, counts: np.ndarray
) -> None:
    for c in range(start, stop):
        for entry in range(np.uint64(starts[c]), np.uint64(stops[c])):
            counts[np.uint32(columns[entry])] += 1


@kernel
def _scatter(
    start: int,
    stop: int,
    starts: np.ndarray,
    stops: np.ndarray,
    columns: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
) -> None:
    for c in range(start, stop):
        for entry in range(np.uint64(starts[c]), np.uint64(stops[c])):
            other = np.uint32(columns[entry])
            place = np.uint32(places[other])
            indices[place], data[place] = c, values[entry]
            places[other] += 1
