"""Matrices with rows or columns in another order. Results are written in sequence, so they can spill."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.lanes import AHEAD, prefetch, prefetch_span
from graphzoom.runtime import (
    Spool,
    allocate,
    edge_blocks,
    even_blocks,
    fits,
    gather,
    kernel,
    run,
    run_kernel,
    task_bytes,
    thread_count,
    write_rows,
)

_PIECE = 1 << 21  # entries


def gathered(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[rows]`."""
    result = allocate((len(rows), *array.shape[1:]), array.dtype)
    blocks = even_blocks(len(rows), (1 << 19) // array[:1].nbytes + 1)
    write_rows(lambda at, part: np.copyto(part, gather(array, rows[at])), blocks, result)
    return result


def renumbered(matrix: sp.csr_array, rows: np.ndarray, places: np.ndarray) -> sp.csr_array:
    """`matrix[rows][:, rows]` with sorted rows, for a permutation `rows` and its inverse `places`."""
    result = _unfilled(matrix, np.diff(matrix.indptr)[rows], len(rows))

    def write(block: slice) -> None:
        indptr = result.indptr[block.start : block.stop + 1]
        size, entries = indptr[-1] - indptr[0], slice(indptr[0], indptr[-1])
        indices, data = np.empty(size, np.int32), np.empty(size, matrix.dtype)
        _copy_rows(matrix.indptr, matrix.indices, matrix.data, rows[block], places, indices, data)
        part = sp.csr_array(
            (data, indices, (indptr - indptr[0]).astype(np.int32)), (len(indptr) - 1, len(rows))
        )
        part.sort_indices()
        result.indices[entries], result.data[entries] = part.indices, part.data

    run(write, edge_blocks(result.indptr, 1 << 17))
    return result


def transposed(matrix: sp.csr_array) -> sp.csr_array:
    """The transpose of a matrix, with sorted rows. Each task reads all of it, and writes some rows."""
    counts = np.zeros(matrix.shape[1], np.int32)
    _count_columns(matrix.indices, counts)
    result = _unfilled(matrix, counts, matrix.shape[0])
    size = min(max(matrix.nnz // thread_count() + 1, 1 << 18), int(task_bytes()) // 8)
    arrays = (
        matrix.indptr,
        matrix.indices,
        matrix.data,
        result.indptr[:-1].copy(),
        result.indices,
        result.data,
    )
    run_kernel(_scatter, edge_blocks(result.indptr, size), *arrays)
    return result


def stacked(make: Callable[[slice], sp.csr_array], rows: int, entries: int) -> sp.csr_array:
    """The float32 matrix whose rows `make` gives, a piece at a time. It has about so many `entries`."""
    blocks = even_blocks(rows, rows * _PIECE // max(entries, 1))
    if len(blocks) == 1:
        return make(blocks[0])
    small, counts = fits(8 * entries, 2 / 3), np.zeros(rows + 1, np.int64)
    kind = np.int32 if entries + rows < 2**30 else np.int64
    indices, data = Spool(kind, small), Spool(np.float32, small)
    for block in blocks:
        piece = make(block)
        indices.append(piece.indices)
        data.append(piece.data)
        counts[block.start + 1 : block.stop + 1] = np.diff(piece.indptr)
    arrays = data.finish(), indices.finish(), np.cumsum(counts).astype(kind)
    return sp.csr_array(arrays, shape=(rows, piece.shape[1]))


def _unfilled(like: sp.csr_array, counts: np.ndarray, columns: int) -> sp.csr_array:
    indptr = np.r_[0, np.cumsum(counts, dtype=np.int64)].astype(like.indptr.dtype)
    indices, data = (allocate(like.nnz, kind, streamed=True) for kind in (indptr.dtype, like.dtype))
    return sp.csr_array((data, indices, indptr), shape=(len(counts), columns))


@kernel
def _copy_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
    new_indices: np.ndarray,
    new_data: np.ndarray,
) -> None:
    end, final = np.uint64(0), len(rows) - 1
    for at, u in enumerate(rows):
        prefetch(indptr, rows[min(at + 32, final)])
        coming = indptr[rows[min(at + 12, final)]]
        prefetch_span(indices, coming, 17)
        prefetch_span(data, coming, 17)
        for entry in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
            new_indices[end], new_data[end] = indices[entry], data[entry]
            end += np.uint64(1)
    for at in range(len(new_indices)):  # apart from the copy, so that the processor can fetch far ahead
        prefetch(places, new_indices[min(at + AHEAD, len(new_indices) - 1)])
        new_indices[at] = places[np.uint32(new_indices[at])]


@kernel
def _count_columns(indices: np.ndarray, counts: np.ndarray) -> None:
    for v in indices:
        counts[v] += 1


@kernel
def _scatter(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    ends: np.ndarray,
    new_indices: np.ndarray,
    new_data: np.ndarray,
) -> None:
    final = len(indices) - 1
    for u in range(len(indptr) - 1):
        for entry in range(indptr[u], indptr[u + 1]):
            prefetch(ends, indices[min(entry + 64, final)])
            coming = ends[indices[min(entry + 32, final)]]  # only a hint, so another task may be changing it
            prefetch(new_indices, coming)
            prefetch(new_data, coming)
            v = indices[entry]
            if start <= v < stop:
                new_indices[ends[v]], new_data[ends[v]] = u, data[entry]
                ends[v] += 1
