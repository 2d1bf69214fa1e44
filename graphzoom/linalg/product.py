"""A sparse matrix times a dense block: the operation that every stage rests on."""

import numpy as np
import scipy.sparse as sp

from graphzoom.jit import inline, kernel
from graphzoom.linalg.lanes import LINE, load, multiply_add, prefetch, splat, store
from graphzoom.parallel import edge_blocks
from graphzoom.rows import Task, write_edges
from graphzoom.shards import Shard
from graphzoom.workspace import allocate, current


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
    if (device := current().device) is not None:
        from graphzoom.neural import device_product

        return device_product(matrix, block, out, device)
    if matrix.dtype != np.float32:
        matrix = sp.csr_array((matrix.data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)

    def prepare(shard: Shard) -> Task:
        near = shard.near(block)
        return lambda rows, part: _product(*shard.rows(rows), near, part)

    size = min(1 << 18, max(matrix.nnz // 16, (1 << 20) // max(shape[1], LINE)))
    write_edges(matrix, prepare, edge_blocks(matrix.indptr, size), out, row_bytes=4 * shape[1])
    return out


@inline
def _panel(
    first: int,
    last: int,
    indices: np.ndarray,
    data: np.ndarray,
    block: np.ndarray,
    column: int,
    lanes: int,
) -> object:
    """The sum over entries `first:last` for the columns `column : column + lanes`."""
    width, final = block.shape[1], len(indices) - 1
    ahead = 12 if lanes >= 64 else 32  # entries between asking for a row of the block and using it
    sums = splat(0.0, lanes)
    for entry in range(first, last):
        coming = indices[np.uint64(min(entry + ahead, final))] * width + column
        for line in range(0, lanes, LINE):
            prefetch(block, coming + line)
        prefetch(block, coming + lanes - 1)  # one more line, unless the rows are aligned
        row = load(block, indices[np.uint64(entry)] * width + column, lanes)
        sums = multiply_add(splat(data[np.uint64(entry)], lanes), row, sums)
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
    width = block.shape[1]
    for u in range(start, stop):
        first, last, column = indptr[u], indptr[u + 1], 0
        while column < width:
            at = (u - start) * width + column
            if width - column >= 128:
                store(out, at, _panel(first, last, indices, data, block, column, 128))
                column += 128
            elif width - column >= 64:
                store(out, at, _panel(first, last, indices, data, block, column, 64))
                column += 64
            elif width - column >= 32:
                store(out, at, _panel(first, last, indices, data, block, column, 32))
                column += 32
            elif width - column >= 8:
                store(out, at, _panel(first, last, indices, data, block, column, 8))
                column += 8
            else:
                store(out, at, _panel(first, last, indices, data, block, column, 1))
                column += 1
