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
    inverse_power,
    mostly_zero,
    multiply,
    present,
    product,
    times,
    unit_rows,
    with_data,
)
from graphzoom.model.extension.rows import keyed_rows, ratio, row_lengths, scaled, sides_of
from graphzoom.runtime import run_blas

FEATURE_VOTES = 1.5  # a node's own features count as this many neighbours
_RIDGE = 0.1
_NEIGHBOR_RIDGE = 0.1  # as a share of each input's sum of squares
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
        self.fitted, self._feature_map = (
            Neighbors(vectors, row_lengths(vectors), graph.neighbor_counts),
            feature_map,
        )
        usable, width = (graph.neighbor_counts > 0) & (self.fitted.lengths > 0), vectors.shape[1]
        rows = keyed_rows(graph, usable, max(_ROWS_PER_COLUMN * width, 1024))
        self._weights = None
        if not len(rows):
            return
        features = None if graph.features is None else graph.features[rows]
        guess, parts, roles, _ = self._inputs([side[rows] for side in sides_of(graph)], self.fitted, features)
        self._role_range = roles.min(axis=0), roles.max(axis=0)
        inputs = np.hstack([*parts, roles])
        moments = gram(inputs)
        # With few nodes to learn from, the first guess stands.
        ridge = moments.diagonal() * (_NEIGHBOR_RIDGE + (4 * len(moments) / len(rows)) ** 2)
        ridge[-roles.shape[1] :] /= 30  # the roles are few, and far from centred
        missed = gram(inputs, unit_rows(vectors[rows]) - guess)
        (self._weights,) = run_blas(partial(np.linalg.solve, moments + np.diag(ridge + 1e-6)), [missed])

    def __call__(
        self, sides: Sequence[sp.csr_array], neighbors: Neighbors, features: Matrix | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (m, e) unit rows for m nodes, and the mean length (m,) of their neighbours' vectors.

        `sides` are their rows (m, k) of each matrix in `sides_of`. With nothing to go by, a row is zero.
        """
        guess, parts, roles, lengths = self._inputs(sides, neighbors, features)
        if self._weights is not None:
            # The regression is not trusted beyond the roles that it has seen, nor without neighbours.
            correction = times(np.hstack([*parts, roles.clip(*self._role_range)]), self._weights)
            correction[lengths == 0] = 0
            guess += correction
        return unit_rows(guess), lengths

    def of_features(self, features: Matrix | None, count: int) -> np.ndarray:
        """(count, e) the directions that features alone give. They are zero where there are none."""
        if self._feature_map is None or features is None:
            return np.zeros((count, self.fitted.vectors.shape[1]), np.float32)
        return unit_rows(self._feature_map(features))

    def _inputs(
        self, sides: Sequence[sp.csr_array], neighbors: Neighbors, features: Matrix | None
    ) -> tuple[np.ndarray, list[np.ndarray], np.ndarray, np.ndarray]:
        """The first guess, the blocks and the roles that correct it, and the neighbours' mean length."""
        say = inverse_power(neighbors.counts, 0.5) * (neighbors.lengths > 0)
        shares = ratio(1, np.sum([side @ say for side in sides], axis=0)).astype(np.float32)
        factors, parts, roles = say * inverse_power(neighbors.lengths, 1), [], []
        for side in sides:
            edges = scaled(with_data(side, side.data * factors.take(side.indices)), shares)
            parts.append(product(edges, neighbors.vectors))
            logs = np.log1p(np.diff(side.indptr))
            roles += [logs > 0, logs, np.sqrt(logs), np.log1p(side.sum(axis=1))]
        lengths = shares * sum(side @ (say * neighbors.lengths) for side in sides)
        guess = sum(parts[1:], parts[0].copy())
        if self._feature_map is not None:
            own, votes = self.of_features(features, len(guess)), sum(np.diff(side.indptr) for side in sides)
            known = row_lengths(own) > 0
            parts.append(np.where(known[:, None], own, guess))  # the neighbours stand in for missing features
            guess += (known * FEATURE_VOTES / (votes + FEATURE_VOTES)).astype(np.float32)[:, None] * (
                own - guess
            )
        return guess, parts, np.stack(roles, axis=1, dtype=np.float32), lengths
