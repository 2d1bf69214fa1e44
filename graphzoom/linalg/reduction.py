"""Brings raw features of any kind and scale to a dense block that can be compared by cosine."""

from functools import partial

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.blocks import gram, padded, times
from graphzoom.linalg.matrices import Matrix
from graphzoom.linalg.scaler import TF_IDF, FeatureScaler, mostly_zero, present
from graphzoom.linalg.sparse import product
from graphzoom.linalg.svd import Apply, leading_subspace, principal_axes

_ROUNDS = 5  # word counts have a flat spectrum, which needs more rounds than a graph does


def reduce_features(
    features: Matrix, width: int, rng: np.random.Generator, mix: Apply = lambda block: block
) -> tuple[np.ndarray, str]:
    """Return up to `width` centred principal components (n, ≤ width), and the name of the weighting used.

    Mostly-zero counts are weighted by TF-IDF, mostly-zero amounts keep their size, and other columns are
    standardised. The values decide, not their storage. A row of zeros has no features, and stays zero.
    The axes are the leading ones of XᵀSX, where `mix` multiplies a block by a symmetric (n, n) matrix S,
    and may overwrite it.
    """
    filled = present(features)
    scaler = FeatureScaler.chosen(
        features if filled.all() else features[filled], TF_IDF, mostly_zero(features)
    )
    scaled = scaler(features)
    name = "standardised" if not len(scaler.counts) else "tf-idf" if scaler.norm else "amounts"
    if not isinstance(scaled, np.ndarray):
        scaled = scaled if filled.all() or scaler.norm else sp.csr_array(scaled * filled[:, None])
        scaled.eliminate_zeros()
        return _sparse_components(scaled, width, rng, mix), name
    scaled[~filled] = 0
    return _dense_components(scaled, width, rng, mix), name


def _sparse_components(matrix: sp.csr_array, width: int, rng: np.random.Generator, mix: Apply) -> np.ndarray:
    # Centring would fill the matrix. One more column, of ones, carries the mean through each product.
    filled = (np.diff(matrix.indptr) > 0).astype(np.float32)
    extended = sp.hstack([matrix, sp.csr_array(-filled[:, None])], format="csr")
    transpose = extended.T.tocsr()
    mean = matrix.sum(axis=0) / np.float32(max(filled.sum(), 1))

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
