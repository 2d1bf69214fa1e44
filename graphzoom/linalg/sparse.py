"""A sparse matrix times a dense block: the operation that every stage rests on."""

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.lanes import AHEAD, LINE, load, multiply_add, prefetch, prefetch_span, splat, store
from graphzoom.runtime import Shard, Task, allocate, edge_blocks, inline, kernel, write_edges


def empty_block(rows: int, width: int, dtype: type = np.float32) -> np.ndarray:
    """An unfilled block that starts on a cache line, so that its rows span as few as can be."""
    return allocate((rows, width), dtype)


def product(matrix: sp.csr_array, block: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Return `matrix @ block` in float32: (n, k) CSR times (k, e) gives (n, e).

    Rows of `matrix` may be unsorted and have repeats. `out` is a spare result to write into; it must not
    overlap `block`. Widths that are multiples of 8 are fastest.
    """
    block = np.ascontiguousarray(block, np.float32)
    shape = (matrix.shape[0], block.shape[1])
    out = empty_block(*shape) if out is None else out
    if matrix.shape[1] != len(block) or out.shape != shape:
        raise ValueError(f"cannot multiply {matrix.shape} by {block.shape} into {out.shape}")
    if matrix.dtype != np.float32:
        matrix = sp.csr_array((matrix.data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)

    def prepare(shard: Shard) -> Task:
        near = shard.near(block)
        return lambda rows, part: _product(*shard.rows(rows), near, part)

    size = min(1 << 18, max(matrix.nnz // 16, (1 << 20) // max(shape[1], LINE)))
    write_edges(matrix, prepare, edge_blocks(matrix.indptr, size), out, row_bytes=4 * shape[1])
    return out


@inline
def add_rows(
    sums: object,
    row: tuple,
    factors: np.ndarray | None,
    block: np.ndarray,
    column: int,
    lanes: int,
    ahead: int,
) -> object:
    """Return `sums + Σ A_uv · factors[v] · block[v, column : column + lanes]` over a row's entries.

    `row` is (first, last, indices, data). The columns are prefetched for the entry `ahead` places on.
    """
    first, last, indices, data = row
    width, final = block.shape[1], len(indices) - 1
    for entry in range(first, last):
        coming, v = indices[np.uint64(min(entry + ahead, final))], indices[np.uint64(entry)]
        prefetch_span(block, coming * width + column, lanes)
        weight = data[np.uint64(entry)]
        if factors is not None:
            prefetch(factors, coming)
            weight *= factors[np.uint64(v)]
        sums = multiply_add(splat(weight, lanes), load(block, v * width + column, lanes), sums)
    return sums


@kernel
def _product(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    block: np.ndarray,
    out: np.ndarray,
) -> None:
    """Sum the widest panel of columns that is left, in registers."""
    width = block.shape[1]
    for u in range(start, stop):
        row, column = (indptr[u], indptr[u + 1], indices, data), 0
        while column < width:
            at = (u - start) * width + column
            if width - column >= 128:
                store(out, at, add_rows(splat(0.0, 128), row, None, block, column, 128, AHEAD // 8))
                column += 128
            elif width - column >= 64:
                store(out, at, add_rows(splat(0.0, 64), row, None, block, column, 64, AHEAD // 4))
                column += 64
            elif width - column >= 32:
                store(out, at, add_rows(splat(0.0, 32), row, None, block, column, 32, AHEAD // 2))
                column += 32
            elif width - column >= 8:
                store(out, at, add_rows(splat(0.0, 8), row, None, block, column, 8, AHEAD))
                column += 8
            else:
                store(out, at, add_rows(splat(0.0, 1), row, None, block, column, 1, AHEAD))
                column += 1
