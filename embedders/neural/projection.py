"""Chosen rows of sparse features times a weight matrix, with its gradient, on the CPU.

Every mini-batch has other rows. Copying them out, and transposing the copy for the gradient, would take
longer than the products. These kernels read the rows where they are.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import pad

from graphzoom.linalg import add_rows, empty_block
from graphzoom.linalg.lanes import load, multiply_add, prefetch_span, splat, store
from graphzoom.runtime import even_blocks, inline, kernel, run_kernel

_PANEL = 32  # columns that a kernel keeps in registers
_ROWS = 1024


def project(
    matrix: sp.csr_array, rows: np.ndarray, weights: torch.Tensor, offset: torch.Tensor
) -> torch.Tensor:
    """Return `matrix[rows] @ weights + offset`, for float32 (n, f), (f, e) and (e,)."""
    columns, width = weights.shape
    if matrix.shape[1] != columns or offset.shape != (width,):
        raise ValueError(f"cannot multiply {matrix.shape} by {tuple(weights.shape)}")
    if spare := -width % _PANEL:
        return project(matrix, rows, pad(weights, (0, spare)), pad(offset, (0, spare)))[:, :width]
    return _Projection.apply(weights, offset, (matrix.indptr, matrix.indices, matrix.data, rows))


class _Projection(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weights: torch.Tensor, offset: torch.Tensor, arrays: tuple) -> torch.Tensor:
        context.arrays, context.shape = arrays, weights.shape
        result = torch.empty(len(arrays[-1]), len(offset), dtype=torch.float32)
        blocks = map(_array, (weights, offset, result))
        run_kernel(_gather, even_blocks(len(result), _ROWS), *arrays, *blocks)
        return result

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None, None]:
        columns, width = context.shape
        # Each thread sums whole panels, so none shares a sum with another.
        panels = empty_block(width // _PANEL, columns * _PANEL)
        run_kernel(_scatter, even_blocks(len(panels), 1), *context.arrays, _array(slope), panels)
        sums = torch.from_numpy(panels).view(-1, columns, _PANEL).transpose(0, 1).reshape(columns, width)
        return sums, slope.sum(dim=0) if context.needs_input_grad[1] else None, None


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().to(torch.float32).contiguous().numpy()


@inline
def _entries(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, rows: np.ndarray, place: int
) -> tuple:
    """Where the entries of `rows[place]` begin and end. Those of a later row are prefetched."""
    coming = indptr[rows[min(place + 4, len(rows) - 1)]]
    prefetch_span(indices, coming, 48)
    prefetch_span(data, coming, 48)
    return indptr[rows[place]], indptr[rows[place] + 1]


@kernel
def _gather(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray,
    out: np.ndarray,
) -> None:
    width = len(offset)
    for place in range(start, stop):
        first, last = _entries(indptr, indices, data, rows, place)
        row = first, last, indices, data
        for column in range(0, width, _PANEL):
            sums = add_rows(load(offset, column, _PANEL), row, None, weights, column, _PANEL, 0)
            store(out, place * width + column, sums)


@kernel
def _scatter(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rows: np.ndarray,
    slope: np.ndarray,
    panels: np.ndarray,
) -> None:
    width = slope.shape[1]
    for panel in range(start, stop):
        sums = panels[panel]
        sums[:] = 0
        for place in range(len(rows)):
            first, last = _entries(indptr, indices, data, rows, place)
            prefetch_span(slope, (place + 4) * width + panel * _PANEL, _PANEL)
            part = load(slope, place * width + panel * _PANEL, _PANEL)
            for entry in range(first, last):
                at, value = indices[np.uint64(entry)] * _PANEL, splat(data[np.uint64(entry)], _PANEL)
                store(sums, at, multiply_add(value, part, load(sums, at, _PANEL)))
