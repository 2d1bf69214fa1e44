"""The steps that put raw features on a common scale: TF-IDF for counts, and standardising for the rest."""

import numpy as np
import scipy.sparse as sp

from graphzoom.graph import Matrix, with_data
from graphzoom.parallel import even_blocks, run

FEWEST_COUNTS = 32  # fewer mostly-zero columns are categories or measurements, not a bag of words
_CLIP = 5  # standard deviations; a few extreme values must not become a direction of their own


def mostly_zero(features: Matrix) -> bool:
    """Whether the features look like words or tags: 32 columns or more, and over half of them zero."""
    (n, width), values = features.shape, features if isinstance(features, np.ndarray) else features.data
    return width >= FEWEST_COUNTS and 2 * np.count_nonzero(values) < n * width


def present(features: Matrix) -> np.ndarray:
    """Which rows have features. In a single column, 0 is more likely a value than a gap."""
    filled = features.any(axis=1) if isinstance(features, np.ndarray) else np.diff(features.indptr) > 0
    return filled | (features.shape[1] == 1)


def inverse(values: np.ndarray) -> np.ndarray:
    """`1 / values` in float64, with 0 for 0."""
    return np.divide(1, values, out=np.zeros(values.shape), where=values > 0, dtype=np.float64)


def column_use(counts: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """How many rows use each column, and the mean size of its non-zeros: the column's own unit."""
    uses = np.bincount(counts.indices, minlength=counts.shape[1])
    return uses, np.bincount(counts.indices, np.abs(counts.data), len(uses)) * inverse(uses)


def idf_weights(uses: np.ndarray, units: np.ndarray, n: int) -> np.ndarray:
    """(1 + log((1 + n)/(1 + uses))) / √units, for `tf_idf`. An unused column weighs 0."""
    return (1 + np.log((1 + n) / (1 + uses))) * np.sqrt(inverse(units))


def tf_idf(counts: sp.csr_array, weights: np.ndarray) -> sp.csr_array:
    """The square roots of the counts, with their signs, times a weight per column."""
    data = counts.data
    return with_data(counts, np.copysign(np.sqrt(np.abs(data)), data) * weights.take(counts.indices))


def normed(counts: sp.csr_array, norm: int = 2) -> sp.csr_array:
    """Float32 rows of length 1, or with `norm=1` of sum 1. Empty rows stay empty."""
    totals = with_data(counts, np.abs(counts.data, dtype=np.float64) ** norm).sum(axis=1) ** (1 / norm)
    data = counts.data * np.repeat(inverse(totals), np.diff(counts.indptr))
    return with_data(counts, data.astype(np.float32))


def moments(features: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of each column, in float64. Rounding noise counts as 0."""

    def sums(rows: slice) -> np.ndarray:
        piece = features[rows].astype(np.float64)
        return np.array([piece.sum(axis=0), (piece * piece).sum(axis=0)])

    total = sum(run(sums, _pieces(features)), np.zeros((2, features.shape[1])))
    mean, square = total / max(features.shape[0], 1)
    variance = square - mean**2
    return mean, np.sqrt(np.where(variance > 1e-13 * square, variance, 0))


def standardized(block: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return (block − mean) · scale in float32, clipped to ±5."""
    result = np.empty(block.shape, np.float32)

    def write(rows: slice) -> None:
        piece = np.subtract(block[rows], mean, dtype=np.float64)
        np.clip(np.multiply(piece, scale, out=piece), -_CLIP, _CLIP, out=result[rows])

    run(write, _pieces(block))
    return result


def _pieces(features: Matrix) -> list[slice]:
    """Rows that stay in cache as float64, but enough of them to outweigh a sum as wide as the features."""
    n, width = features.shape
    filled = width if isinstance(features, np.ndarray) else features.nnz // max(n, 1)
    return even_blocks(n, max(1 << 17, 64 * width) // (filled + 1))
