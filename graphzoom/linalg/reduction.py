"""Brings raw features of any kind and scale to a dense block that can be compared by cosine."""

from functools import partial

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.blocks import gram, times
from graphzoom.linalg.matrices import Matrix, dense
from graphzoom.linalg.operators import row_sums
from graphzoom.linalg.quantized import Part, fill_rows
from graphzoom.linalg.reordering import stacked, transposed
from graphzoom.linalg.scaler import TF_IDF, FeatureScaler, mostly_zero, present
from graphzoom.linalg.sparse import empty_block, product
from graphzoom.linalg.svd import Apply, leading_subspace, principal_axes

_FITTED = 1 << 16  # rows that the scaler learns from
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
    reduced, name = reduced_rows(features, width, rng, mix)
    return fill_rows(empty_block(features.shape[0], reduced(slice(1)).shape[1]), reduced), name


def reduced_rows(
    features: Matrix, width: int, rng: np.random.Generator, mix: Apply = lambda block: block
) -> tuple[Part, str]:
    """`reduce_features`, as a function of the rows. Few dense columns then need no scaled copy."""
    filled = present(features)
    rows = np.flatnonzero(filled)
    sample = features if len(rows) == len(filled) <= _FITTED else features[rows[:: len(rows) // _FITTED + 1]]
    counts = mostly_zero(features[:: len(filled) // _FITTED + 1])
    scaler = FeatureScaler.chosen(sample, TF_IDF, counts)
    name = "standardised" if not len(scaler.counts) else "tf-idf" if scaler.norm else "amounts"
    first = scaler(features[:1])
    if isinstance(first, np.ndarray):

        def scaled(rows: slice | np.ndarray) -> np.ndarray:
            piece = dense(scaler(features[rows]))
            piece[~filled[rows]] = 0
            return piece

        if first.shape[1] <= width:
            return scaled, name
        block = fill_rows(empty_block(len(filled), first.shape[1]), scaled)
        return _dense_components(block, width, rng, mix).__getitem__, name

    def extended(rows: slice) -> sp.csr_array:
        # Centring would fill the matrix. One more column carries the mean through each product.
        piece = sp.csr_array(scaler(features[rows]))
        piece = piece if scaler.norm else sp.csr_array(piece * filled[rows, None])
        piece.eliminate_zeros()
        marks = sp.csr_array(-(np.diff(piece.indptr) > 0).astype(np.float32)[:, None])
        return sp.hstack([piece, marks], format="csr")

    entries = features.size if isinstance(features, np.ndarray) else features.nnz
    return _sparse_components(stacked(extended, len(filled), entries), width, rng, mix).__getitem__, name


def _sparse_components(
    extended: sp.csr_array, width: int, rng: np.random.Generator, mix: Apply
) -> np.ndarray:
    """The last column is −1 in each row that has features."""
    transpose = transposed(extended)
    totals = row_sums(transpose)
    mean = totals[:-1] / max(-totals[-1], np.float32(1))

    def forward(basis: np.ndarray) -> np.ndarray:
        return product(extended, np.vstack([basis, np.einsum("i,ij->j", mean, basis)]))

    def backward(block: np.ndarray) -> np.ndarray:
        sums = product(transpose, mix(block))
        return sums[:-1] + np.outer(mean, sums[-1])

    return leading_subspace(forward, backward, len(mean), width, _ROUNDS, rng)


def _dense_components(block: np.ndarray, width: int, rng: np.random.Generator, mix: Apply) -> np.ndarray:
    columns = block.shape[1]
    if columns <= 8 * width:
        copy = fill_rows(empty_block(*block.shape), block.__getitem__)
        return times(block, principal_axes(gram(block, mix(copy)))[1][:, :width])

    def backward(reduced: np.ndarray) -> np.ndarray:
        return times(block.T, mix(reduced))

    return leading_subspace(partial(times, block), backward, columns, width, _ROUNDS, rng)
