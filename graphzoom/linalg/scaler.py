"""Puts raw features on a common scale. Every stage and head that reads features fits this one scaler."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.blocks import gram, multiply, times
from graphzoom.linalg.matrices import Matrix, dense, inverse, join_columns, with_data
from graphzoom.linalg.svd import leading_subspace, principal_axes
from graphzoom.runtime import allocate, even_blocks, kernel, run, write_rows

_FEWEST_COUNTS = 32  # fewer mostly-zero columns are categories or measurements, not a bag of words
_SHARES_SPREAD = 0.3  # the most that the logarithm of a row's size varies, if the rows were scaled
_LEAST_TOTAL = 0.1  # of the mean one; it is added before the logarithm
_ROWS = 1 << 12  # enough to tell amounts from words


class Weighting(NamedTuple):
    """What becomes of a row of counts."""

    root: bool  # take square roots, so that repeats count less
    idf: bool  # weigh each column by 1 + log((1 + rows) / (1 + rows that use it)), in its own unit
    norm: int  # 1 gives the row the sum 1, and 2 the length 1


TF_IDF, LINEAR_TF_IDF = Weighting(True, True, 2), Weighting(False, True, 2)
UNIT_LENGTH, UNIT_SUM = Weighting(False, False, 2), Weighting(False, False, 1)


class FeatureScaler(NamedTuple):
    """Columns of counts are weighted row by row, and stay sparse. The other columns are standardised.

    Mostly-zero amounts take the place of counts, but their rows keep their sizes. The logarithm of a row's
    total follows the standardised columns, and weighs as much as the amounts together.

    It is fitted once and then frozen. Saved files hold these fields by name.
    """

    counts: np.ndarray  # the columns of counts
    idf: np.ndarray | None  # their weights
    root: bool
    norm: int  # 0 for amounts
    numbers: np.ndarray  # the other columns
    mean: np.ndarray
    scale: np.ndarray
    clip: float = 5.0  # standard deviations; a few extreme values must not become a direction of their own
    size: float = 1.0  # the factor on the standardised columns
    basis: np.ndarray | None = None  # (scaled columns, width) axes to project on
    center: np.ndarray | float = 0.0

    @classmethod
    def fit(cls, features: Matrix, weighting: Weighting, are_counts: bool | np.ndarray) -> Self:
        """Learn from (n, f) features. `are_counts` holds for all columns, or is a mask of them."""
        are_counts = np.broadcast_to(are_counts, features.shape[1])
        counts, numbers, idf = np.flatnonzero(are_counts), np.flatnonzero(~are_counts), None
        if weighting.idf and len(counts):
            matrix = sp.csr_array(_columns(features, counts))
            uses = np.bincount(matrix.indices, minlength=len(counts))
            units = _units(matrix)
            idf = (1 + np.log((1 + _filled_rows(matrix)) / (1 + uses))) * np.sqrt(inverse(units))
            idf *= 1 if weighting.root else np.sqrt(inverse(units))
            kept = uses > 0 if uses.any() else slice(1)
            counts, idf = counts[kept], idf[kept]
        mean, deviations = moments(_columns(features, numbers))
        return cls(counts, idf, weighting.root, weighting.norm, numbers, mean, inverse(deviations))

    @classmethod
    def chosen(cls, features: Matrix, weighting: Weighting, are_counts: bool | np.ndarray) -> Self:
        """`fit`, unless the mostly-zero columns turn out to be amounts."""
        amounts = amount_columns(features)
        if not amounts.any():
            return cls.fit(features, weighting, are_counts)
        columns, numbers = np.flatnonzero(amounts), np.flatnonzero(~amounts)
        matrix = sp.csr_array(_columns(features, columns))
        # Each column in its own unit, and on average as large as a standardised one.
        factors = np.sqrt(inverse(_units(matrix)) * len(columns) * _filled_rows(features) / matrix.nnz)
        scaler = cls(columns, factors, True, 0, numbers, np.zeros(0), np.zeros(0))
        mean, deviations = moments(scaler._measured(features, scaler._weighted(features)))
        return scaler._replace(mean=mean, scale=inverse(deviations))

    def __call__(self, features: Matrix) -> Matrix:
        """Return float32 rows: CSR if there are counts or mainly amounts, and no basis; else dense."""
        parts: list[Matrix] = [self._weighted(features)] if len(self.counts) else []
        if self.norm:
            parts += (
                [self._standardized(dense(_columns(features, self.numbers)))] if len(self.numbers) else []
            )
        else:
            parts = [parts[0] * np.float32(self.size), self._standardized(self._measured(features, parts[0]))]
            parts[1][:, -1] *= np.float32(np.sqrt(len(self.counts)))
        if self.basis is None:
            mainly_numbers = not self.norm and len(self.numbers) >= len(self.counts)
            return join_columns(list(map(dense, parts)) if mainly_numbers else parts)
        bases = np.split(self.basis, [len(self.counts)]) if len(parts) == 2 else [self.basis]
        result = multiply(parts[0], bases[0])
        if len(parts) == 2:
            result += multiply(parts[1], bases[1])
        return np.subtract(result, self.center, out=result)

    def balanced(self, sample: Matrix) -> Self:
        """Give the standardised columns together the mean length of a row of counts.

        If they are unit vectors already, such as GraphZoom's, they keep their proportions.
        """
        if not self.norm:  # amounts count as numbers
            return self._replace(size=1 / np.sqrt(len(self.numbers) + 2 * len(self.counts)))
        block, scale = dense(_columns(sample, self.numbers)), self.scale
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block, dtype=np.float64))
        if block.shape[1] > 1 and np.allclose(lengths[lengths > 0], 1, atol=1e-2):
            scale = inverse(np.full_like(scale, np.sqrt(np.mean(inverse(scale) ** 2))))
        size = 1 / np.sqrt(max(len(self.numbers), 1))
        if self.norm == 1 and len(self.counts):
            size *= np.sqrt(np.sum(self._weighted(sample).data ** 2, dtype=float) / _filled_rows(sample)) or 1
        return self._replace(scale=scale, size=size)

    def reduced(self, sample: Matrix, width: int, rng: np.random.Generator) -> Self:
        """Project on the sample's principal components, if there are more than `width` columns."""
        if len(self.counts) + len(self.mean) <= width:
            return self
        rows = self(sample)
        transpose = rows.T if isinstance(rows, np.ndarray) else rows.T.tocsr()
        # This is VΣ up to a rotation, where the rows are UΣVᵀ.
        span = leading_subspace(
            partial(multiply, transpose), partial(multiply, rows), rows.shape[0], width, 3, rng
        )
        values, axes = principal_axes(gram(span))
        basis = times(span, axes / values)
        mean = np.asarray(rows.mean(axis=0, dtype=float), np.float32)
        return self._replace(basis=basis, center=times(mean[None], basis)[0])

    def _weighted(self, features: Matrix) -> sp.csr_array:
        matrix = sp.csr_array(_columns(features, self.counts))
        data = np.copysign(np.sqrt(np.abs(matrix.data)), matrix.data) if self.root else matrix.data
        data = data if self.idf is None else data * self.idf.take(matrix.indices)
        if not self.norm:
            return with_data(matrix, data.astype(np.float32))
        totals = with_data(matrix, np.abs(data, dtype=np.float64) ** self.norm).sum(axis=1) ** (1 / self.norm)
        return with_data(
            matrix, (data * np.repeat(inverse(totals), np.diff(matrix.indptr))).astype(np.float32)
        )

    def _measured(self, features: Matrix, roots: Matrix) -> np.ndarray:
        """The other columns, and the logarithm of the total of the amounts that have these `roots`."""
        totals = (roots**2).sum(axis=1, dtype=np.float64) / len(self.counts)
        return np.c_[
            dense(_columns(features, self.numbers)), np.log(totals + _LEAST_TOTAL).astype(np.float32)
        ]

    def _standardized(self, block: np.ndarray) -> np.ndarray:
        if not self.mean.shape == self.scale.shape == block.shape[1:]:  # the kernel checks no bounds
            raise ValueError(f"cannot standardise {block.shape[1]} columns with {self.mean.size} means")
        result, constants = allocate(block.shape), (self.mean, self.scale, float(self.clip), float(self.size))
        write_rows(
            lambda rows, part: _standardize(np.ascontiguousarray(block[rows]), *constants, part),
            _pieces(block),
            result,
        )
        return result


@kernel
def _standardize(
    block: np.ndarray, mean: np.ndarray, scale: np.ndarray, clip: float, size: float, result: np.ndarray
) -> None:
    for u in range(len(block)):
        for j in range(block.shape[1]):
            value = min(max((np.float64(block[u, j]) - mean[j]) * scale[j], -clip), clip)
            result[u, j] = np.float32(value) * np.float32(size)


def mostly_zero(features: Matrix) -> bool:
    """Whether all the features look like words or tags: 32 columns or more, and over half of them zero."""
    (n, width), values = features.shape, features if isinstance(features, np.ndarray) else features.data
    return bool(width >= _FEWEST_COUNTS and 2 * np.count_nonzero(values) < n * width)


def count_columns(features: Matrix) -> np.ndarray:
    """Which columns look like words or tags: those that are mostly zero, if there are 32 or more."""
    matrix = sp.csr_array(features)
    shares = np.bincount(matrix.indices, minlength=matrix.shape[1]) / _filled_rows(matrix)
    if np.count_nonzero(shares < 0.5) < _FEWEST_COUNTS:
        return np.zeros(len(shares), bool)
    signed = np.bincount(matrix.indices[matrix.data < 0], minlength=len(shares)) > 0
    return (shares < 0.5) | ((shares < 0.95) & ~signed)  # a common word is still a word


def amount_columns(features: Matrix) -> np.ndarray:
    """Which columns are mostly-zero amounts. The values tell them from words, and not the number of columns.

    Words and tags show in one of two ways. Many cells have their column's least value, which is one
    occurrence. Or they are shares: the rows were scaled to about one size, and values stay below 1.
    """
    sample = features[:: -(-features.shape[0] // _ROWS) or 1]
    uses = (
        np.count_nonzero(sample, axis=0) if isinstance(sample, np.ndarray) else sample.count_nonzero(axis=0)
    )
    sparse = 2 * uses < _filled_rows(sample)
    if not uses[sparse].any():
        return np.zeros_like(sparse)
    matrix = abs(sp.csr_array(_columns(sample, np.flatnonzero(sparse))))
    least = np.full(matrix.shape[1], np.inf, matrix.dtype)
    np.minimum.at(least, matrix.indices, matrix.data)
    used = np.count_nonzero(uses[sparse])  # one cell of each is the least in any case
    counted = np.count_nonzero(matrix.data == least[matrix.indices]) - used >= (matrix.nnz - used) / 4
    if counted or np.mean(matrix.data <= 1) < 0.99:
        return sparse & (not counted)
    whole = abs(sp.csr_array(sample)).astype(float)
    sizes = [np.log(sums[sums > 0]).std() / p for p in (1, 2) for sums in [whole.power(p).sum(axis=1)]]
    return sparse & (min(sizes) > _SHARES_SPREAD)


def present(features: Matrix) -> np.ndarray:
    """Which rows have features. In a single column, 0 is more likely a value than a gap."""
    filled = features.any(axis=1) if isinstance(features, np.ndarray) else np.diff(features.indptr) > 0
    return filled | (features.shape[1] == 1)


def _filled_rows(features: Matrix) -> int:
    return int(np.count_nonzero(present(features))) or 1


def _units(matrix: sp.csr_array) -> np.ndarray:
    """The mean size of each column's values that are not zero."""
    uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return np.bincount(matrix.indices, np.abs(matrix.data), matrix.shape[1]) * inverse(uses)


def _columns(features: Matrix, columns: np.ndarray) -> Matrix:
    return features if len(columns) == features.shape[1] else features[:, columns]


def moments(features: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of each column, in float64. Rounding noise counts as 0."""

    def sums(rows: slice) -> np.ndarray:
        piece = features[rows].astype(np.float64)
        return np.array([piece.sum(axis=0), (piece * piece).sum(axis=0)])

    total = sum(run(sums, _pieces(features)), np.zeros((2, features.shape[1])))
    mean, square = total / max(features.shape[0], 1)
    variance = square - mean**2
    return mean, np.sqrt(np.where(variance > 1e-13 * square, variance, 0))


def _pieces(features: Matrix) -> list[slice]:
    """Rows that stay in cache as float64, but enough of them to outweigh a sum as wide as the features."""
    n, width = features.shape
    filled = width if isinstance(features, np.ndarray) else features.nnz // max(n, 1)
    return even_blocks(n, max(1 << 17, 64 * width) // (filled + 1))
