"""Some rows of a matrix with the nodes that they name, and reading such rows from a file in little memory."""

import mmap
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from graphzoom.runtime.workspace import mapping_of

_WINDOW = 1 << 24  # bytes of a worker's file that are in memory at once


class WorkerMapping(np.memmap):
    """A file that a worker has mapped for one task. `gathered` counts the bytes taken from it at random."""

    gathered: int | None = None


def gather(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[rows]`. A worker's file is read a window at a time, and each is given back."""
    file = mapping_of(array)
    if not isinstance(file, WorkerMapping) or not array.strides[0]:
        return array.take(rows, axis=0) if array.flags.c_contiguous else array[rows]
    result, order = np.empty((len(rows), *array.shape[1:]), array.dtype), np.argsort(rows, kind="stable")
    marks = np.arange(0, len(array), max(_WINDOW // array.strides[0], 1))[1:]
    for places in np.split(order, np.searchsorted(rows[order], marks)):
        result[places] = array.take(rows[places], axis=0)
        if hasattr(mmap, "MADV_DONTNEED"):
            file.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]
    file.gathered = (file.gathered or 0) + result.nbytes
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
        own = np.arange(rows.start, rows.stop if matrix.shape[0] == matrix.shape[1] else rows.start)
        others, places = np.unique(matrix.indices[entries], return_inverse=True)
        numbers = np.arange(len(own), len(own) + len(others), dtype=np.int32)
        arrays = np.array(matrix.data[entries]), numbers[places], (indptr - indptr[0]).astype(np.int32)
        shape = rows.stop - rows.start, len(own) + len(others)
        return cls(sp.csr_array(arrays, shape=shape), rows.start, np.r_[own, others])

    def near(self, array: np.ndarray) -> np.ndarray:
        """The rows of `array` that the shard's columns stand for."""
        return array if self.nodes is None else gather(array, self.nodes)

    def rows(self, rows: slice) -> tuple:
        """What a kernel takes first: these rows' start and stop in the shard, and its three arrays."""
        matrix = self.matrix
        return rows.start - self.start, rows.stop - self.start, matrix.indptr, matrix.indices, matrix.data
