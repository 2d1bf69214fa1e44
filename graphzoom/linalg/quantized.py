"""Tall blocks in 8 bits, and their product with a graph.

The sparse product is bound by the rows that it fetches, so a quarter of the bytes makes it several times
faster. An entry is off by at most 1/254 of its row's largest, and averaging over neighbours shrinks that.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias, TypeVar

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.blocks import random_rows, widened
from graphzoom.linalg.lanes import AHEAD, larger, largest, load, multiply_add, splat, store
from graphzoom.linalg.operators import inverse_power
from graphzoom.linalg.sparse import add_rows, empty_block
from graphzoom.runtime import (
    Shard,
    Task,
    allocate,
    edge_blocks,
    even_blocks,
    gather,
    inline,
    kernel,
    write_edges,
    write_rows,
)

_PANEL = 16  # the narrowest


class Quantized:
    """An (n, e) block as int8 `codes` and a float32 scale per row. Rows are read and written as float32."""

    def __init__(self, rows: int, width: int) -> None:
        self.shape = rows, width
        # Odd multiples of 16 would span more cache lines, and take one more loop over the edges.
        self.codes = empty_block(rows, _PANEL if width <= _PANEL else -(-width // 32) * 32, np.int8)
        self.scales = allocate(rows)

    @classmethod
    def of(cls, block: np.ndarray) -> Self:
        result = cls(*block.shape)
        write_rows(_writer(lambda rows: block[rows]), even_blocks(len(block), 4096), *_arrays(result))
        return result

    @classmethod
    def random(cls, keys: np.ndarray, width: int, seed: int) -> "Quantized":
        """The `random_rows` of the keys."""
        return fill_rows(cls(len(keys), width), lambda rows: random_rows(keys[rows], width, seed))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        codes, scales = np.ascontiguousarray(self.codes[rows]), np.ascontiguousarray(self.scales[rows])
        block = np.empty(codes.shape, np.float32)
        _dequantize(codes, scales, block)
        return np.ascontiguousarray(block[:, : self.shape[1]])

    def __setitem__(self, rows: slice, block: np.ndarray) -> None:
        _write(block, self.codes[rows], self.scales[rows])

    def padded(self) -> "Quantized":
        """The same arrays, with their zero columns shown. Its rows are read and written without a copy."""
        result = copy.copy(self)
        result.shape = len(self), self.codes.shape[1]
        return result

    def take(self, rows: np.ndarray) -> "Quantized":
        """A quantised copy of `rows`, which may repeat."""
        result = Quantized(len(rows), self.shape[1])

        def fetch(part: slice, codes: np.ndarray, scales: np.ndarray) -> None:
            codes[:], scales[:] = gather(self.codes, rows[part]), gather(self.scales, rows[part])

        write_rows(fetch, even_blocks(len(rows), 1 << 14), *_arrays(result))
        return result


Block: TypeAlias = np.ndarray | Quantized
Part: TypeAlias = Callable[[slice | np.ndarray], np.ndarray]  # gives any rows of a block
Out = TypeVar("Out", np.ndarray, Quantized)


def fill_rows(out: Out, make: Callable[[slice], np.ndarray]) -> Out:
    """Set `out[rows] = make(rows)` for pieces that stay in cache. `make` may use BLAS."""
    write_rows(_writer(make), even_blocks(len(out), _piece(len(out), 1 << 12, out)), *_arrays(out), blas=True)
    return out


def _piece(count: int, most: int, block: Block) -> int:
    """How much of `count` a task takes: enough to outweigh Python, but a small job is still shared out."""
    return max(min(count // 8, most), most // 4) * 128 // int(np.clip(block.shape[-1], 128, 1024))


def _arrays(block: Block) -> tuple[np.ndarray, ...]:
    return (block.codes, block.scales) if isinstance(block, Quantized) else (block,)


def _writer(make: Callable[[slice], np.ndarray]) -> Task:
    """The task that writes `make(rows)` to those rows of a block's `_arrays`."""
    return lambda rows, *parts: _write(make(rows), *parts)


def _write(piece: np.ndarray, values: np.ndarray, scales: np.ndarray | None = None) -> None:
    if scales is None:
        values[:] = piece
    elif len(piece) != len(values) or piece.shape[1] > values.shape[1]:
        raise ValueError(f"cannot quantise {piece.shape} into {values.shape}")
    else:
        _quantize(widened(piece, values.shape[1]), values, scales)


@dataclass(frozen=True)
class Filter:
    """diag(left) · (matrix + diag(loops)) · diag(right), applied without a copy of the square matrix."""

    matrix: sp.csr_array
    loops: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def symmetric(cls, matrix: sp.csr_array, degrees: np.ndarray, loops: float | np.ndarray) -> Self:
        """The filter that `normalized` would form."""
        loops = np.full_like(degrees, loops)
        scales = inverse_power(degrees + loops, 0.5)
        return cls(matrix, loops, scales, scales)

    def into(
        self,
        out: Out,
        block: Quantized,
        then: Callable[[np.ndarray, slice], np.ndarray] = lambda piece, rows: piece,
    ) -> Out:
        """Write the product with `block` to `out`, another block. `then` sees each piece on its way."""
        matrix, width = self.matrix, block.shape[1]
        if matrix.shape != (len(out), len(block)):
            raise ValueError(f"cannot multiply {matrix.shape} by {block.shape} into {out.shape}")
        loops, left, factors, codes = self.loops, self.left, self.right * block.scales, block.codes

        def prepare(shard: Shard) -> Task:
            near = [shard.near(array) for array in (loops, left, factors, codes)]

            def multiply(rows: slice) -> np.ndarray:
                piece = np.empty((rows.stop - rows.start, codes.shape[1]), np.float32)
                _product(*shard.rows(rows), *near, piece)
                return then(piece[:, :width], rows)

            return _writer(multiply)

        # A row costs as much as some edges. Counting it so also keeps a piece in cache.
        starts = np.r_[np.arange(0, len(out), 32), len(out)]
        costs = matrix.indptr[starts] + 32 * starts
        groups = edge_blocks(costs, _piece(int(costs[-1]), 1 << 18, block))
        blocks = [slice(int(starts[group.start]), int(starts[group.stop])) for group in groups]
        write_edges(matrix, prepare, blocks, *_arrays(out), row_bytes=codes.shape[1] + 12)
        return out

    def power(self, block: Quantized, steps: int) -> Quantized:
        """Apply the filter `steps` times. `block` is overwritten."""
        spare = Quantized(*block.shape)
        for _ in range(steps):
            block, spare = self.into(spare, block), block
        return block

    def __call__(self, block: np.ndarray) -> np.ndarray:
        """The product with a float32 block, which is rounded to 8 bits on the way."""
        return self.into(empty_block(*block.shape), Quantized.of(block))

    def in_place(self, block: np.ndarray) -> np.ndarray:
        """The same, written over `block`."""
        return self.into(block, Quantized.of(block))


@kernel
def _quantize(block: np.ndarray, codes: np.ndarray, scales: np.ndarray) -> None:
    """The width of `block` is that of the codes."""
    width, zero = block.shape[1], splat(0.0, _PANEL)
    for u in range(len(block)):
        top = zero
        for at in range(u * width, (u + 1) * width, _PANEL):
            top = larger(top, load(block, at, _PANEL))
        scales[u] = largest(top) / np.float32(127)
    for u in range(len(block)):  # a loop of its own, so that no row waits for its divisions
        inverse = splat(np.float32(1) / scales[u] if scales[u] > 1e-37 else np.float32(0), _PANEL)
        for at in range(u * width, (u + 1) * width, _PANEL):
            store(codes, at, multiply_add(load(block, at, _PANEL), inverse, zero))


@kernel
def _dequantize(codes: np.ndarray, scales: np.ndarray, block: np.ndarray) -> None:
    width, zero = block.shape[1], splat(0.0, _PANEL)
    for u in range(len(block)):
        for at in range(u * width, (u + 1) * width, _PANEL):
            store(block, at, multiply_add(load(codes, at, _PANEL), splat(scales[u], _PANEL), zero))


@inline
def _panel(
    u: int,
    row: tuple,
    loop: float,
    left: float,
    factors: np.ndarray,
    codes: np.ndarray,
    column: int,
    lanes: int,
) -> object:
    """Row `u` of the product, in the columns `column : column + lanes`."""
    zero = splat(0.0, lanes)
    sums = multiply_add(
        splat(loop * factors[u], lanes), load(codes, u * codes.shape[1] + column, lanes), zero
    )
    return multiply_add(splat(left, lanes), add_rows(sums, row, factors, codes, column, lanes, AHEAD), zero)


@kernel
def _product(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    loops: np.ndarray,
    left: np.ndarray,
    factors: np.ndarray,
    codes: np.ndarray,
    piece: np.ndarray,
) -> None:
    width = codes.shape[1]
    for u in range(start, stop):
        row, column = (indptr[u], indptr[u + 1], indices, data), 0
        while column < width:
            at = (u - start) * width + column
            if width - column >= 128:
                store(piece, at, _panel(u, row, loops[u], left[u], factors, codes, column, 128))
                column += 128
            elif width - column >= 64:
                store(piece, at, _panel(u, row, loops[u], left[u], factors, codes, column, 64))
                column += 64
            elif width - column >= 32:
                store(piece, at, _panel(u, row, loops[u], left[u], factors, codes, column, 32))
                column += 32
            else:
                store(piece, at, _panel(u, row, loops[u], left[u], factors, codes, column, 16))
                column += 16
