"""Some rows of a matrix with the nodes that they name, and reading such rows from a file in little memory."""

import math
import mmap
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from graphzoom.runtime.jit import inline, kernel
from graphzoom.runtime.workspace import mapping_of

_WINDOW = 1 << 24  # bytes of a worker's file that are in memory at once


class WorkerMapping(np.memmap):
    """A file that a worker has mapped for one task. `gathered` counts the bytes taken from it at random."""

    gathered: int | None = None

    def release(self) -> None:
        """Give back the pages that were read, which Dask counts against the worker's memory."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]


def gather(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[rows]`. A worker's file is read a window at a time, and each is given back."""
    file = mapping_of(array)
    if not isinstance(file, WorkerMapping) or not array.flags.c_contiguous:
        return array.take(rows, axis=0) if array.flags.c_contiguous else array[rows]
    result = np.empty((len(rows), *array.shape[1:]), array.dtype)
    file.gathered = (file.gathered or 0) + result.nbytes
    word = f"u{math.gcd(array.strides[0], 8)}"
    source, target = (
        each.reshape(len(each), math.prod(array.shape[1:])).view(word) for each in (array, result)
    )
    if array.nbytes <= _WINDOW:
        _copy_rows(source, rows, None, target)
        return result
    shift = max((_WINDOW // array.strides[0]).bit_length() - 1, 0)
    order, stops = _by_window(rows, shift, (len(array) >> shift) + 1)
    for places in np.split(order, stops[:-1]):
        if len(places):
            _copy_rows(source, rows, places, target)
            file.release()
    return result


def local_rows(matrix: sp.csr_array, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """The three arrays of a matrix that has `rows`, and their numbers in it. A worker gathers them."""
    if not isinstance(mapping_of(matrix.indices), WorkerMapping):
        return matrix.indptr, matrix.indices, matrix.data, rows
    starts = gather(matrix.indptr, rows)
    counts = gather(matrix.indptr, rows + 1) - starts
    indptr = np.r_[0, np.cumsum(counts)].astype(np.int32)
    entries = np.arange(indptr[-1]) + np.repeat(starts - indptr[:-1], counts)
    taken = gather(matrix.indices, entries).astype(np.int32, copy=False), gather(matrix.data, entries)
    return indptr, *taken, np.arange(len(rows), dtype=rows.dtype)


@dataclass(frozen=True)
class Shard:
    """Rows of a matrix from `start` on. Its columns stand for `nodes`, or for all nodes if that is None.

    If the whole matrix is square, the nodes begin with the shard's own rows. So a kernel that reads entry u
    of a `near` array for row u runs on a shard as it does on the whole.
    """

    matrix: sp.csr_array
    start: int = 0
    nodes: np.ndarray | None = None

    @classmethod
    def of(cls, matrix: sp.csr_array, rows: slice) -> Self:
        indptr = matrix.indptr[rows.start : rows.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        n_own = (rows.stop - rows.start) * (matrix.shape[0] == matrix.shape[1])
        nodes, columns = _renumber(matrix.indices[entries], matrix.shape[1], rows.start, n_own)
        arrays = matrix.data[entries], columns, (indptr - indptr[0]).astype(np.int32)
        return cls(sp.csr_array(arrays, shape=(rows.stop - rows.start, len(nodes))), rows.start, nodes)

    def near(self, array: np.ndarray) -> np.ndarray:
        """The rows of `array` that the shard's columns stand for."""
        return array if self.nodes is None else gather(array, self.nodes)

    def rows(self, rows: slice) -> tuple:
        """What a kernel takes first: these rows' start and stop in the shard, and its three arrays."""
        matrix = self.matrix
        return rows.start - self.start, rows.stop - self.start, matrix.indptr, matrix.indices, matrix.data


@kernel
def _by_window(rows: np.ndarray, shift: int, n_windows: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of `rows` in a counting sort by row >> shift, and where each window's places stop."""
    stops, order = np.zeros(n_windows + 1, np.int64), np.empty(len(rows), np.int32)
    for row in rows:
        stops[(row >> shift) + 1] += 1
    stops = np.cumsum(stops)
    for place, row in enumerate(rows):
        order[stops[row >> shift]] = place
        stops[row >> shift] += 1
    return order, stops[:-1]


@kernel
def _copy_rows(source: np.ndarray, rows: np.ndarray, places: np.ndarray | None, target: np.ndarray) -> None:
    """target[places] = source[rows[places]], where None stands for all places."""
    for at in range(len(rows) if places is None else len(places)):
        place = np.uint64(at if places is None else places[at])
        row = np.uint64(rows[place])
        for column in range(source.shape[1]):
            target[place, column] = source[row, column]


@inline
def _ones(word: np.uint64) -> int:
    """The number of set bits. The compiler makes one instruction of this loop."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@kernel
def _renumber(indices: np.ndarray, n: int, start: int, n_own: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes [n_own from `start` on, the distinct `indices` rising], and the place of each index.

    A bit for each of the n nodes stands in for a sort: an index's rank is the number of set bits before it.
    """
    one, words = np.uint64(1), np.zeros(n // 64 + 1, np.uint64)
    for v in indices:
        words[np.uint64(v >> 6)] |= one << np.uint64(v & 63)
    ranks, count = np.empty(len(words), np.int32), n_own
    for at, word in enumerate(words):
        ranks[at] = count
        count += _ones(word)
    nodes, places = np.empty(count, np.int32), np.empty(len(indices), np.int32)
    for u in range(n_own):
        nodes[u] = start + u
    for entry, v in enumerate(indices):
        slot = np.uint64(v >> 6)
        place = ranks[slot] + _ones(words[slot] & ((one << np.uint64(v & 63)) - one))
        places[entry], nodes[np.uint64(place)] = place, v
    return nodes, places
