"""Features as the heads see them: a scaling that is learned on one graph and then frozen."""

from functools import partial
from typing import NamedTuple, cast

import numpy as np
import scipy.sparse as sp

from classifiers.saving import record
from graphzoom.graph import Graph, Matrix, dense
from graphzoom.linalg import gram, leading_subspace, product, times
from graphzoom.linalg.dense import padded
from graphzoom.linalg.svd import principal_axes
from graphzoom.scaling import (
    FEWEST_COUNTS,
    column_use,
    idf_weights,
    inverse,
    moments,
    normed,
    standardized,
    tf_idf,
)

_SAMPLE = 1 << 16  # rows that tell the statistics well enough


@record
class Scaling(NamedTuple):
    """Mostly-zero columns are taken for counts, and scaled row by row. They stay sparse.

    The other columns are standardised, and together get the mean length of a row of counts. If they are
    unit vectors already, such as GraphZoom's, they keep their proportions.
    """

    counts: np.ndarray  # the columns of counts
    idf: np.ndarray | None  # their weights, for square roots of the counts
    norm: int  # of a row of counts: 1 for its sum, 2 for its length
    numbers: np.ndarray  # the other columns
    mean: np.ndarray
    scale: np.ndarray
    size: float  # the factor on the standardised columns
    basis: np.ndarray | None = None  # (scaled columns, width) axes to project on
    center: np.ndarray | float = 0.0

    def __call__(self, features: Matrix) -> Matrix:
        """Return float32 rows: dense if there are no counts or there is a basis, else CSR."""
        parts: list[Matrix] = [self._counts(features)] if len(self.counts) else []
        if len(self.numbers):
            block = standardized(dense(_columns(features, self.numbers)), self.mean, self.scale)
            parts.append(np.multiply(block, np.float32(self.size), out=block))
        if self.basis is None:
            return parts[0] if len(parts) == 1 else sp.hstack(list(map(sp.csr_array, parts)), format="csr")
        bases = np.split(self.basis, [len(self.counts)]) if len(parts) == 2 else [self.basis]
        result = multiply(parts[0], bases[0])
        if len(parts) == 2:
            result += multiply(parts[1], bases[1])
        return np.subtract(result, self.center, out=result)

    def _counts(self, features: Matrix) -> sp.csr_array:
        matrix = sp.csr_array(_columns(features, self.counts))
        return normed(matrix if self.idf is None else tf_idf(matrix, self.idf), self.norm)


def learn_scaling(
    features: Matrix, counts: str, width: int | None = None, rng: np.random.Generator | None = None
) -> Scaling:
    """Learn from (n, f) features. Rows of counts get the "sum" 1, "unit" length, or unit "tf-idf".

    With a `width` and `rng`, more columns than that are reduced to their principal components.
    """
    sample = features[:: -(-features.shape[0] // _SAMPLE)]
    used = sp.csr_array(sample)
    n = int(np.count_nonzero(np.diff(used.indptr))) or 1  # a row of zeros has no features
    frequencies, units = column_use(used)
    sparse = 2 * frequencies < n
    if np.count_nonzero(sparse) < FEWEST_COUNTS:
        sparse[:] = False
    else:  # a common word is still a word
        sparse |= (frequencies < 0.95 * n) & (
            np.bincount(used.indices[used.data < 0], minlength=len(sparse)) == 0
        )
    columns, idf = np.flatnonzero(sparse), None
    if counts == "tf-idf":
        columns = columns[frequencies[columns] > 0] if frequencies[columns].any() else columns
        idf = idf_weights(frequencies, units, n)[columns].astype(np.float32)
    numbers = np.flatnonzero(~sparse)
    mean, scale = _moments(dense(_columns(sample, numbers)))
    size = 1 / np.sqrt(max(len(numbers), 1))
    scaling = Scaling(columns, idf, 1 if counts == "sum" else 2, numbers, mean, scale, size)
    if counts == "sum" and len(columns):
        length = np.sqrt(np.sum(scaling._counts(sample).data ** 2, dtype=float) / n)
        scaling = scaling._replace(size=size * (length or 1))
    if width is None or rng is None or len(columns) + len(numbers) <= width:
        return scaling
    return _reduced(scaling, sample, width, rng)


def _moments(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each column, and the factor that standardises it."""
    mean, deviations = moments(block)
    lengths = np.sqrt(np.einsum("ij,ij->i", block, block, dtype=np.float64))
    if block.shape[1] > 1 and np.allclose(lengths[lengths > 0], 1, atol=1e-2):
        deviations = np.full_like(deviations, np.sqrt(np.mean(deviations**2)))
    return mean, inverse(deviations)


def _reduced(scaling: Scaling, sample: Matrix, width: int, rng: np.random.Generator) -> Scaling:
    rows = scaling(sample)
    transpose = rows.T if isinstance(rows, np.ndarray) else rows.T.tocsr()
    # This is VΣ up to a rotation, where the rows are UΣVᵀ.
    span = leading_subspace(
        partial(multiply, transpose), partial(multiply, rows), rows.shape[0], width, 3, rng
    )
    values, axes = principal_axes(gram(span))
    basis = times(span, axes / values)
    mean = np.asarray(rows.mean(axis=0, dtype=float), np.float32)
    return scaling._replace(basis=basis, center=times(mean[None], basis)[0])


def features_of(graph: Graph) -> Matrix:
    """The features of a graph that has passed a head's entrance, and so has some."""
    return cast(Matrix, graph.features)


def multiply(matrix: Matrix, block: np.ndarray) -> np.ndarray:
    """`matrix @ block` in float32, with the same bits at any thread count."""
    if isinstance(matrix, np.ndarray):
        return times(matrix, block)
    width = block.shape[1]
    if width % 8 <= 1:
        return product(matrix, block)
    return np.ascontiguousarray(product(matrix, padded(block))[:, :width])


def dense_inputs(scaling: Scaling, features: Matrix) -> np.ndarray:
    """The scaled features as a dense block."""
    return dense(scaling(features))


def _columns(features: Matrix, columns: np.ndarray) -> Matrix:
    return features if len(columns) == features.shape[1] else features[:, columns]
