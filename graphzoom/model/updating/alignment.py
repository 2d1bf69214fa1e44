"""Takes one set of vectors into the space of another, by a linear map."""

from functools import partial

import numpy as np

from graphzoom.errors import InputError, warn
from graphzoom.io.storage.states import is_saved, load_vectors
from graphzoom.linalg import all_finite, gram, times, unit_rows
from graphzoom.model.embedding import Embedding, read_embedding
from graphzoom.model.extension.rows import row_lengths
from graphzoom.model.updating.changes import old_rows
from graphzoom.model.updating.drift import Drift
from graphzoom.runtime import FilePath, run_blas

_RIDGE = 0.3  # as a share of the mean variance


def align(embedding: Embedding, reference: Embedding) -> tuple[np.ndarray, Drift]:
    """Return the vectors of `embedding` in the space of `reference`, and how far they still are from it."""
    vectors, width = embedding.vectors, embedding.vectors.shape[1]
    rows = old_rows(_checked(reference, width), embedding)
    common = np.flatnonzero(rows >= 0)
    if len(common) < min(width, len(embedding) / 2):
        warn(f"only {len(common):,} nodes are in both sets of vectors, which cannot fix all {width} axes")
    sources, targets, lengths = vectors[common], reference.vectors[rows[common]], row_lengths(vectors)
    before, after = lengths[common], row_lengths(targets)
    both = (before > 0) & (after > 0)
    if not both.any():
        raise InputError("the nodes that are in both sets of vectors have only zero vectors")
    result = unit_rows(times(vectors, _best_map(unit_rows(sources), unit_rows(targets))))
    result *= (lengths * (after[both].mean() / before[both].mean()))[:, None]
    return result, Drift.between(reference, Embedding.unchecked(embedding.nodes, result), rows, rows >= 0)


def best_rotation(products: np.ndarray) -> np.ndarray:
    """Return the rotation Q that takes XQ closest to Y, given XᵀY (orthogonal Procrustes)."""

    def solve(matrix: np.ndarray) -> np.ndarray:
        left, _, right = np.linalg.svd(matrix)
        return left @ right

    return run_blas(solve, [products])[0]


def _best_map(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the (e, e) matrix M that minimises |XM − Y|² + λ|M − Q|², for the best rotation Q.

    Least squares keeps more answers of a model that was trained on Y than a rotation does. The ridge keeps
    the directions of X that Y lacks, and those that few rows say little about.
    """
    moments, products, width = gram(sources), gram(sources, targets), sources.shape[1]
    ridge = (_RIDGE + width / len(sources)) * np.trace(moments) / width
    solve = partial(np.linalg.solve, moments + ridge * np.eye(width))
    return run_blas(solve, [products + ridge * best_rotation(products)])[0]


def read_reference(path: FilePath, width: int) -> Embedding:
    """Read the vectors of a saved model or of a vector file, for a model of this `width` to be aligned to."""
    if not is_saved(path):
        return _checked(read_embedding(path), width)
    graph, fitted = load_vectors(path)
    return _checked(Embedding.unchecked(graph.nodes, fitted.vectors), width)


def _checked(reference: Embedding, width: int) -> Embedding:
    if (other := reference.vectors.shape[1]) != width:
        raise InputError(
            f"the vectors to align to have the width {other:,}, not {width:,}; fit at that (--dim)"
        )
    if not all_finite(reference.vectors):
        raise InputError("the vectors to align to have values that are NaN or infinite")
    return reference
