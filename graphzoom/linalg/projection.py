"""Rows times a small matrix, summed in registers.

For such narrow blocks this is at least as fast as BLAS, and a row's bits do not depend on the other rows.
"""

import numpy as np
from numba.core.registry import cpu_target

from graphzoom.linalg.blocks import widened
from graphzoom.linalg.lanes import load, multiply_add, splat, store
from graphzoom.runtime import kernel

# Columns at a time, so that four rows of sums fit the registers. The result does not depend on it.
_LANES = 32 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16


class Projection:
    """Takes (k, e) float32 rows to their product with an (e, width) matrix."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.width = matrix.shape[1]
        self._matrix = widened(matrix, -(-self.width // 32) * 32)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.padded(rows)[:, : self.width])

    def padded(self, rows: np.ndarray) -> np.ndarray:
        """The product, with zero columns up to a multiple of 32."""
        if rows.shape[1] != len(self._matrix):
            raise ValueError(f"cannot multiply {rows.shape} by {len(self._matrix)} rows")
        result = np.empty((len(rows), self._matrix.shape[1]), np.float32)
        _multiply(np.ascontiguousarray(rows, np.float32), self._matrix, result)
        return result


@kernel
def _multiply(rows: np.ndarray, matrix: np.ndarray, result: np.ndarray) -> None:
    last, width = len(rows) - 1, matrix.shape[1]
    panel = np.empty((len(matrix), _LANES), np.float32)  # a copy without gaps stays in the nearest cache
    for column in range(0, width, _LANES):
        for j in range(len(matrix)):
            store(panel, j * _LANES, load(matrix, j * width + column, _LANES))
        for u in range(0, len(rows), 4):
            v, w, x = min(u + 1, last), min(u + 2, last), min(u + 3, last)
            first = second = third = fourth = splat(0.0, _LANES)
            for j in range(len(matrix)):
                values = load(panel, j * _LANES, _LANES)
                first = multiply_add(splat(rows[u, j], _LANES), values, first)
                second = multiply_add(splat(rows[v, j], _LANES), values, second)
                third = multiply_add(splat(rows[w, j], _LANES), values, third)
                fourth = multiply_add(splat(rows[x, j], _LANES), values, fourth)
            store(result, u * width + column, first)
            store(result, v * width + column, second)
            store(result, w * width + column, third)
            store(result, x * width + column, fourth)
