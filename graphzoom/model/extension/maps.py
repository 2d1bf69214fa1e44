"""Linear maps that estimate a node's vector. They are fitted to finished vectors, whatever made those."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.linalg import (
    LINEAR_TF_IDF,
    FeatureScaler,
    Matrix,
    gram,
    mostly_zero,
    multiply,
    present,
    product,
    times,
    with_data,
)
from graphzoom.model.extension.rows import keyed_rows, ratio, row_lengths, sides_of, to_unit
from graphzoom.runtime import kernel, run_blas

FEATURE_VOTES = 1.5  # a node's own features count as this many neighbours
_RIDGE = 0.1
_NEIGHBOR_RIDGE = 0.1  # as a share of each input's sum of squares
_ROLES = 4  # inputs for each side
_ROWS_PER_COLUMN = 16  # of the vectors, in the sample that a `NeighborMap` is fitted on


class FeatureMap:
    """A linear map from features to vectors, in time linear in the non-zeros of the features.

    With centred features X and vectors Y, a row x first goes to x·XᵀY: the vectors, summed by likeness of
    features. A ridge regression takes that to the vector. It is fitted with each node left out of its own
    sum, so features that predict little give little more than the mean vector.
    """

    def __init__(self, features: Matrix, vectors: np.ndarray, plain: bool = False) -> None:
        n, fit = len(vectors), FeatureScaler.fit if plain else FeatureScaler.chosen
        self._scaler = fit(features, LINEAR_TF_IDF, mostly_zero(features))
        rows = self._scaler(features)
        self._mean = vectors.mean(axis=0)
        self._longest = np.float32(row_lengths(vectors).max())
        targets = vectors - self._mean
        self._sums = gram(rows, targets) if isinstance(rows, np.ndarray) else product(rows.T.tocsr(), targets)
        raw = multiply(rows, self._sums)
        self._centre = raw.mean(axis=0)
        raw -= self._centre
        centre = rows.mean(axis=0, dtype=np.float64)
        squares = rows**2 if isinstance(rows, np.ndarray) else with_data(rows, rows.data**2)
        along = rows @ centre if sp.issparse(rows) else (rows * centre).sum(axis=1)
        own = (squares.sum(axis=1) - 2 * along + (centre**2).sum()) * n / (n - 1)
        others = raw - own.astype(np.float32)[:, None] * targets
        moments = gram(others)
        # The second term keeps rounding noise from being fitted where nodes share no features.
        ridge = _RIDGE * np.trace(moments) + 1e-4 * np.square(raw, dtype=np.float64).sum()
        moments += (ridge / len(moments) or 1) * np.eye(len(moments))
        (self._weights,) = run_blas(lambda right: np.linalg.solve(moments, right), [gram(others, targets)])

    def __call__(self, features: Matrix) -> np.ndarray:
        """Return (m, e) estimates, none longer than the longest old vector. No features give zeros."""
        rows = self._scaler(features)
        vectors = times(multiply(rows, self._sums) - self._centre, self._weights) + self._mean
        factors = np.minimum(ratio(self._longest, row_lengths(vectors)), 1)
        factors *= present(rows if self._scaler.norm and sp.issparse(rows) else features)
        return vectors * factors.astype(np.float32)[:, None]


class Neighbors(NamedTuple):
    """What a `NeighborMap` reads of the k nodes at the far ends of some edges."""

    vectors: np.ndarray  # (k, e); a zero row has nothing to tell
    lengths: np.ndarray  # (k,) of the vectors
    counts: np.ndarray  # (k,) of their own neighbours


class NeighborMap:
    """Estimates the direction of a node's vector from its edges, its neighbours' vectors and its features.

    For k neighbours, the first guess is (k·m + 1.5·f) / (k + 1.5). m is the mean direction of the
    neighbours, each weighted by its edge over the root of its neighbour count, and f is the direction that
    a `FeatureMap` gives. A ridge regression corrects that guess from f, from the parts of m that come along
    and against the arcs, and from the number and weight of the edges, which tell a node's role.
    """

    def __init__(self, graph: Graph, vectors: np.ndarray, feature_map: FeatureMap | None) -> None:
        self.fitted = Neighbors(vectors, row_lengths(vectors), graph.neighbor_counts)
        self._feature_map, self._weights = feature_map, None
        usable = (graph.neighbor_counts > 0) & (self.fitted.lengths > 0)
        rows = keyed_rows(graph, usable, max(_ROWS_PER_COLUMN * vectors.shape[1], 1024))
        if not len(rows):
            return
        guess, inputs, _ = self._inputs(sides_of(graph), graph.features, rows, self.fitted)
        self._roles = slice(-_ROLES * len(sides_of(graph)), None)
        self._role_range = inputs[:, self._roles].min(axis=0), inputs[:, self._roles].max(axis=0)
        moments = gram(inputs)
        # With few nodes to learn from, the first guess stands.
        ridge = moments.diagonal() * (_NEIGHBOR_RIDGE + (4 * len(moments) / len(rows)) ** 2)
        ridge[self._roles] /= 30  # the roles are few, and far from centred
        missed = gram(inputs, to_unit(vectors[rows]) - guess)
        (weights,) = run_blas(partial(np.linalg.solve, moments + np.diag(ridge + 1e-6)), [missed])
        self._weights = weights.astype(np.float32)

    def __call__(
        self, sides: Sequence[sp.csr_array], features: Matrix | None, rows: np.ndarray, neighbors: Neighbors
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (m, e) unit rows for m `rows`, and the mean length (m,) of their neighbours' vectors.

        `sides` are as from `sides_of`, with a column for each of the `neighbors`. With nothing to go by, a
        row is zero. Call this through `run_blas`.
        """
        guess, inputs, lengths = self._inputs(sides, features, rows, neighbors)
        if self._weights is not None:
            # The regression is not trusted beyond the roles that it has seen, nor without neighbours.
            inputs[:, self._roles] = inputs[:, self._roles].clip(*self._role_range)
            inputs[lengths == 0] = 0
            guess += inputs @ self._weights
        return to_unit(guess), lengths

    def of_features(self, features: Matrix | None, rows: np.ndarray) -> np.ndarray:
        """(m, e) the directions that the features of `rows` alone give, or zeros where there are none."""
        if self._feature_map is None or features is None:
            return np.zeros((len(rows), self.fitted.vectors.shape[1]), np.float32)
        return to_unit(self._feature_map(features[rows]))

    def _inputs(
        self, sides: Sequence[sp.csr_array], features: Matrix | None, rows: np.ndarray, neighbors: Neighbors
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first guess, the regression's inputs with the roles last, and the neighbours' mean length."""
        (says, lengths), blocks, roles, votes = np.zeros((2, len(rows))), [], [], np.zeros(len(rows))
        for side in sides:
            counts, weights = side.indptr[rows + 1] - side.indptr[rows], np.zeros(len(rows))
            indices, factors = np.empty(counts.sum(), np.int32), np.empty(counts.sum(), np.float32)
            given, sums = (side.indptr, side.indices, side.data), (weights, says, lengths)
            _weigh_edges(rows, *given, neighbors.lengths, neighbors.counts, indices, factors, *sums)
            edges = sp.csr_array((factors, indices, np.r_[0, counts.cumsum()]), (len(rows), side.shape[1]))
            blocks.append(product(edges, neighbors.vectors))
            logs, votes = np.log1p(counts), votes + counts
            roles += [logs > 0, logs, np.sqrt(logs), np.log1p(weights)]
        for block in blocks:
            block *= ratio(1, says).astype(np.float32)[:, None]
        guess = sum(blocks[1:], blocks[0].copy())
        if self._feature_map is not None:
            own = self.of_features(features, rows)
            known = (row_lengths(own) > 0)[:, None]
            blocks.append(np.where(known, own, guess))  # the neighbours stand in for missing features
            guess += (known * FEATURE_VOTES / (votes[:, None] + FEATURE_VOTES)).astype(np.float32) * (
                own - guess
            )
        inputs = np.hstack([*blocks, np.stack(roles, axis=1)], dtype=np.float32)
        return guess, inputs, ratio(lengths, says).astype(np.float32)


@kernel
def _weigh_edges(
    rows: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    lengths: np.ndarray,
    counts: np.ndarray,
    columns: np.ndarray,
    factors: np.ndarray,
    weights: np.ndarray,
    says: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """List the edges of `rows`, each with its far end's say over the length of that end's vector.

    Also add up each row's weights, its neighbours' says, and their lengths times those.
    """
    entry = 0
    for at, u in enumerate(rows):
        weight, total, size = 0.0, 0.0, 0.0
        for edge in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
            v = np.uint32(indices[edge])
            say = data[edge] / np.sqrt(np.float32(counts[v])) * np.float32(lengths[v] > 0)
            columns[entry], factors[entry] = v, say / max(lengths[v], np.float32(1e-30))
            weight, total, size, entry = weight + data[edge], total + say, size + say * lengths[v], entry + 1
        weights[at] += weight
        says[at] += total
        sizes[at] += size
