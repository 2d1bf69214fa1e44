"""Takes an unseen graph into the space of the fitted vectors."""

from functools import partial

import numpy as np

from graphzoom.data import Graph
from graphzoom.linalg import (
    TF_IDF,
    FeatureScaler,
    Filter,
    Quantized,
    dense,
    empty_block,
    fill_rows,
    gram,
    mostly_zero,
    present,
    unit_rows,
)
from graphzoom.model.extension.rows import keyed_rows, row_lengths
from graphzoom.propagation import sum_of_hops
from graphzoom.runtime import run_blas

_AXES = 2  # of the features, for each column of the vectors
_HOPS = 10
_ROWS_PER_COLUMN = 256  # of the vectors, in the sample that everything is fitted on
_RIDGE = 0.01  # as a share of the mean variance


class Transfer:
    """A ridge regression from what any graph has to the vectors of the fitted one.

    The default's description of the edges is tied to one graph's nodes. An encoder's codes carry over to
    another graph, and so do features on frozen axes. Both are the inputs, before and after they are spread
    over the edges. The part of the vectors that they cannot tell is left out.

    Parameters
    ----------
    graph, codes, vectors : the fitted graph, what the frozen parts make of it, and its fitted vectors
    """

    def __init__(self, graph: Graph, codes: np.ndarray, vectors: np.ndarray) -> None:
        width, lengths, features = vectors.shape[1], row_lengths(vectors), graph.features
        rows = keyed_rows(graph, (lengths > 0) | (not lengths.any()), _ROWS_PER_COLUMN * width)
        self._scaler, self._length = None, lengths[rows].mean()
        if features is not None:
            sample = features[keyed_rows(graph, present(features), len(rows))]
            scaler = FeatureScaler.chosen(sample, TF_IDF, mostly_zero(features))
            self._scaler = scaler.reduced(sample, _AXES * width, np.random.default_rng(0))
        inputs = np.hstack([part[rows] for part in self._parts(graph, codes)])
        moments = gram(inputs)
        moments += (_RIDGE * np.trace(moments) / len(moments) or 1) * np.eye(len(moments))
        (weights,) = run_blas(partial(np.linalg.solve, moments), [gram(inputs, unit_rows(vectors[rows]))])
        self._weights = weights.astype(np.float32)

    def __call__(self, graph: Graph, codes: np.ndarray) -> np.ndarray:
        """Return (n, e) vectors, of the mean length of the fitted ones."""
        parts, result = self._parts(graph, codes), empty_block(*codes.shape)
        unit_rows(fill_rows(result, lambda rows: np.hstack([part[rows] for part in parts]) @ self._weights))
        return np.multiply(result, self._length, out=result)

    def _parts(self, graph: Graph, codes: np.ndarray) -> list[np.ndarray]:
        """Blocks of unit rows."""
        parts = [unit_rows(codes.copy())]
        if self._scaler is not None and graph.features is not None:
            parts.append(unit_rows(dense(self._scaler(graph.features)) * present(graph.features)[:, None]))
        step = Filter.symmetric(graph.weights, graph.degrees, 1)
        return parts + [unit_rows(sum_of_hops(step, Quantized.of(part), _HOPS, 0)[:]) for part in parts]
