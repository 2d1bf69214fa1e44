"""Brings raw features of any kind and scale to a dense block that can be compared by cosine."""

from functools import partial

import numpy as np
import scipy.sparse as sp

from graphzoom.graph import Matrix, dense, with_data
from graphzoom.linalg import leading_subspace, product, times
from graphzoom.linalg.dense import gram, padded
from graphzoom.linalg.svd import Apply, principal_axes

_ROUNDS = 5  # word counts have a flat spectrum, which needs more rounds than a graph does
_CLIP = 5  # standard deviations; a few extreme values must not become a direction of their own


def mostly_zero(features: Matrix) -> bool:
    """Whether the features look like words or tags: 32 columns or more, and over half of them zero."""
    values = features if isinstance(features, np.ndarray) else features.data
    return features.shape[1] >= 32 and 2 * np.count_nonzero(values) < features.shape[0] * features.shape[1]


def reduce_features(
    features: Matrix, width: int, rng: np.random.Generator, mix: Apply = lambda block: block
) -> tuple[np.ndarray, str]:
    """Return up to `width` centred principal components (n, ≤ width), and the name of the weighting used.

    Mostly-zero, non-negative features are taken for counts and weighted by TF-IDF; others are
    standardised. The values decide, not their storage. A row of zeros has no features, and stays zero.
    The axes are the leading ones of XᵀSX, where `mix` multiplies a block by a symmetric (n, n) matrix S,
    and may overwrite it.
    """
    if not mostly_zero(features):
        block = _standardized(dense(features))
        return _dense_components(block, width, rng, mix), "standardised"
    matrix = sp.csr_array(features)
    signed = matrix.nnz > 0 and matrix.data.min() < 0
    return _sparse_components(_weighted(matrix, signed), width, rng, mix), "scaled" if signed else "tf-idf"


def _standardized(features: np.ndarray) -> np.ndarray:
    # In a single column, 0 is more likely a value than a gap.
    present = features.any(axis=1, keepdims=True) | (features.shape[1] == 1)
    block = features / np.maximum(np.abs(features).max(axis=0), np.finfo(np.float32).tiny)
    count = max(np.count_nonzero(present), 1)
    block -= (block.sum(axis=0, dtype=np.float64) / count).astype(np.float32)
    block *= present
    deviations = np.sqrt(np.einsum("ij,ij->j", block, block, dtype=np.float64) / count)
    block /= np.where(deviations > 0, deviations, 1).astype(np.float32)
    return np.clip(block, -_CLIP, _CLIP, out=block)


def _weighted(matrix: sp.csr_array, signed: bool) -> sp.csr_array:
    """Unit rows of √(x / the column's mean non-zero) · idf, or of x over that mean if there are signs.

    Dividing by the mean makes each column's unit irrelevant. Columns that are never used are dropped.
    """
    n, sizes = matrix.shape[0], np.diff(matrix.indptr)
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    means = np.bincount(matrix.indices, np.abs(matrix.data), matrix.shape[1]) / np.maximum(counts, 1)
    data = matrix.data / means[matrix.indices]
    if not signed:
        data = np.sqrt(data) * (1 + np.log((1 + n) / (1 + counts)))[matrix.indices]
    data /= np.repeat(np.sqrt(with_data(matrix, data**2).sum(axis=1)), sizes)
    columns = (np.cumsum(counts > 0) - 1).astype(matrix.indices.dtype)[matrix.indices]
    shape = (n, max(int(np.count_nonzero(counts)), 1))
    return sp.csr_array((data.astype(np.float32), columns, matrix.indptr), shape=shape)


def _sparse_components(matrix: sp.csr_array, width: int, rng: np.random.Generator, mix: Apply) -> np.ndarray:
    # Centring would fill the matrix. One more column, of ones, carries the mean through each product.
    present = (np.diff(matrix.indptr) > 0).astype(np.float32)
    extended = sp.hstack([matrix, sp.csr_array(-present[:, None])], format="csr")
    transpose = extended.T.tocsr()
    mean = matrix.sum(axis=0) / np.float32(max(present.sum(), 1))

    def forward(basis: np.ndarray) -> np.ndarray:
        return product(extended, np.vstack([basis, np.einsum("i,ij->j", mean, basis)]))

    def backward(block: np.ndarray) -> np.ndarray:
        sums = product(transpose, mix(block))
        return sums[:-1] + np.outer(mean, sums[-1])

    return leading_subspace(forward, backward, matrix.shape[1], width, _ROUNDS, rng)


def _dense_components(block: np.ndarray, width: int, rng: np.random.Generator, mix: Apply) -> np.ndarray:
    columns = block.shape[1]
    if columns <= width:
        return padded(block)
    if columns <= 8 * width:
        return times(block, principal_axes(gram(block, mix(block.copy())))[1][:, :width])

    def backward(reduced: np.ndarray) -> np.ndarray:
        return times(block.T, mix(reduced))

    return leading_subspace(partial(times, block), backward, columns, width, _ROUNDS, rng)
