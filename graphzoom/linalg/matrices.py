"""Small operations on matrices that may be dense or sparse."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from graphzoom.runtime import even_blocks, run

Matrix: TypeAlias = np.ndarray | sp.csr_array


def with_data(matrix: sp.csr_array, data: np.ndarray) -> sp.csr_array:
    """Return a matrix that shares the pattern of `matrix` and has other values."""
    return sp.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def dense(matrix: Matrix) -> np.ndarray:
    """The matrix as an array. One that is an array already is not copied."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def position(matrix: sp.csr_array, entries: Any) -> tuple[Any, Any]:
    """Return the rows and columns of `matrix.data[entries]`, for one entry or an array of them."""
    entries = np.asarray(entries, matrix.indptr.dtype)  # or the search would convert all of `indptr`
    return np.searchsorted(matrix.indptr, entries, side="right") - 1, matrix.indices[entries]


def inverse(values: np.ndarray) -> np.ndarray:
    """`1 / values` in float64, with 0 for 0."""
    return np.divide(1, values, out=np.zeros(values.shape), where=values > 0, dtype=np.float64)


def take_rows(matrix: Any, rows: np.ndarray) -> Any:
    """`matrix[rows]`, with zeros for -1."""
    if sp.issparse(matrix):
        found = sp.csr_array(matrix)[rows[rows >= 0]]
        indptr = found.indptr[np.r_[0, np.cumsum(rows >= 0)]]
        return sp.csr_array((found.data, found.indices, indptr), shape=(len(rows), matrix.shape[1]))
    result, matrix = np.empty((len(rows), *matrix.shape[1:]), matrix.dtype), np.ascontiguousarray(matrix)
    run(lambda block: matrix.take(rows[block], 0, result[block], "clip"), even_blocks(len(rows), 1 << 13))
    result[rows < 0] = 0
    return result


def join_columns(blocks: Sequence[Matrix]) -> Matrix:
    """Join the columns of blocks. The result is sparse if any of them is, and a single one is not copied."""
    if len(blocks) == 1:
        return blocks[0]
    sparse = any(map(sp.issparse, blocks))
    return sp.hstack(list(map(sp.csr_array, blocks)), format="csr") if sparse else np.hstack(blocks)
