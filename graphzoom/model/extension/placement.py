"""Vectors for new nodes, from the finished vectors of the old ones. It does not matter what made those."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra

from graphzoom.data import Graph
from graphzoom.io.storage.states import Fitted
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
    unit_rows,
    with_data,
)
from graphzoom.runtime import cached_property, run_blas

_SAMPLE = 1024  # old nodes that a map is fitted on
_SHARE = 16  # features have more to learn, so their map takes one node in so many if that is more
_FEATURE_VOTES = 1.5  # a node's own features count as this many neighbours
_SWEEPS = 3
_RIDGE = 0.1
_CORRECTED = 2048  # old nodes that the correction is fitted on, or 8 a column if that is more
_CORRECTION_RIDGE = 0.1


class Placer:
    """Places a node with k neighbours along k·(g∘m + c) + 1.5·f(x), at the mean length of its old neighbours.

    m is the mean of the neighbours' vectors, each weighted by its edge over the root of its neighbour
    count. The gains g, one per column, take m to a node's own vector by least squares; for eigenvectors that
    is Nyström's extension. The correction c adds what the node's role and the direction of its arcs tell.
    f is a `FeatureMap`. All are fitted on old nodes when first needed.

    Bare vectors, and those that are `plain`, get no correction, and their features are never amounts.
    """

    def __init__(self, graph: Graph, vectors: np.ndarray | Fitted) -> None:
        self.graph = graph
        self.vectors, self.plain = vectors if isinstance(vectors, Fitted) else (vectors, True)

    def place(
        self,
        to_old: sp.csr_array,
        to_new: sp.csr_array,
        features: Matrix | None,
        sides: Sequence[sp.csr_array] = (),
    ) -> np.ndarray:
        """Return (m, e) vectors for m new nodes, given their edges (m, n) and (m, m) and features (m, f).

        `sides` are their rows (m, n + m) of each matrix in `sides_of`, for the correction. A row is zero if
        no path leads from its node to a vector or to features.
        """
        lengths = _lengths(self.vectors[used := np.unique(to_old.indices)])
        old_lengths = np.zeros(len(self.vectors), np.float32)
        old_lengths[used] = lengths
        # An old node with a zero vector has nothing to tell.
        to_old = _damped(to_old, self.graph.neighbor_counts + 1, old_lengths > 0)
        votes = np.diff(to_old.indptr) + np.diff(to_new.indptr)
        to_new = _damped(to_new, votes)
        outer = to_old.sum(axis=1)
        shares = _ratio(votes, outer + to_new.sum(axis=1))
        fixed = product(_scaled(to_old, shares), self.vectors) * self._gains
        if features is not None and self._feature_map is not None:
            fixed += _FEATURE_VOTES * self._feature_map(features)
        lengths = np.where(outer > 0, _ratio(to_old @ old_lengths, outer), self._typical_length)
        lengths = lengths.astype(np.float32)[:, None]
        vectors, among = unit_rows(fixed.copy()) * lengths, _scaled(to_new, shares)
        if to_new.nnz and len(anchors := np.flatnonzero(vectors.any(axis=1))):
            # A sweep reaches one step further, so each node starts from the nearest one that has a vector.
            nearest = dijkstra(
                to_new, indices=anchors, return_predecessors=True, unweighted=True, min_only=True
            )[2]
            vectors[nearest >= 0] = vectors[nearest[nearest >= 0]]
            for _ in range(_SWEEPS):
                vectors = unit_rows(fixed + product(among, vectors) * self._gains) * lengths
        if sides and not self.plain and self.graph.n_edges:
            low, high, weights = self._correction  # it is not trusted beyond what it has seen
            inputs = _surroundings(sides, self.vectors, vectors).clip(low, high)
            fixed += times(inputs, weights) * (votes * vectors.any(axis=1))[:, None]
            vectors = unit_rows(fixed + product(among, vectors) * self._gains) * lengths
        return vectors

    @cached_property
    def _typical_length(self) -> float:
        lengths = _lengths(self.vectors[_sample(self.graph.neighbor_counts > 0, _SAMPLE)])
        lengths = lengths if lengths.any() else _lengths(self.vectors)
        return float(lengths.sum(dtype=np.float64) / max(np.count_nonzero(lengths), 1))

    @cached_property
    def _gains(self) -> np.ndarray:
        rows = _sample(self.graph.neighbor_counts > 0, _SAMPLE)
        if not len(rows):
            return np.ones(self.vectors.shape[1], np.float32)
        means = self._means(rows)
        sums = (np.einsum("ij,ij->j", means, each, dtype=np.float64) for each in (self.vectors[rows], means))
        return _ratio(*sums).astype(np.float32)

    def _means(self, rows: np.ndarray) -> np.ndarray:
        edges = _damped(self.graph.weights[rows], self.graph.neighbor_counts)
        return product(_scaled(edges, _ratio(1, edges.sum(axis=1))), self.vectors)

    @cached_property
    def _correction(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The range of the `_surroundings`, and the ridge regression from them to what g∘m misses."""
        rows = _sample(self.graph.neighbor_counts > 0, max(_CORRECTED, 8 * self.vectors.shape[1]))
        inputs = _surroundings([side[rows] for side in sides_of(self.graph)], self.vectors)
        moments, missed = gram(inputs), self.vectors[rows] - self._means(rows) * self._gains
        moments += np.diag(_CORRECTION_RIDGE * len(moments) / len(rows) * moments.diagonal() + 1e-12)
        (weights,) = run_blas(lambda right: np.linalg.solve(moments, right), [gram(inputs, missed)])
        return inputs.min(axis=0), inputs.max(axis=0), weights

    @cached_property
    def _feature_map(self) -> "FeatureMap | None":
        features = self.graph.features
        if features is None:
            return None
        rows = _sample(present(features), max(_SAMPLE, len(self.vectors) // _SHARE))
        return FeatureMap(features[rows], self.vectors[rows], self.plain) if len(rows) > 1 else None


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
        self._longest = np.float32(_lengths(vectors).max())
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
        factors = np.minimum(_ratio(self._longest, _lengths(vectors)), 1)
        factors *= present(rows if self._scaler.norm and sp.issparse(rows) else features)
        return vectors * factors.astype(np.float32)[:, None]


def sides_of(graph: Graph) -> list[sp.csr_array]:
    """The weights, or for a directed graph those of the arcs out and of the arcs in."""
    edges = graph.parts.edges
    return [graph.weights] if graph.arcs is None else [edges.arc_weights, edges.reversed_arc_weights]


def _surroundings(
    sides: Sequence[sp.csr_array], old: np.ndarray, new: np.ndarray | None = None
) -> np.ndarray:
    """For each side, the mean vector of a node's neighbours, and how many and how heavy its edges are."""
    columns = []
    for side in sides:
        counts = np.diff(side.indptr)
        shares = _scaled(with_data(side, np.ones(side.nnz)), _ratio(1, counts))
        means = product(shares[:, : len(old)], old)
        means += 0 if new is None else product(shares[:, len(old) :], new)
        logs = np.log1p(counts)
        columns += [means, np.c_[counts > 0, logs, np.sqrt(logs), np.log1p(side.sum(axis=1))]]
    return np.hstack(columns, dtype=np.float32)


def _sample(usable: np.ndarray, most: int) -> np.ndarray:
    """Evenly spread rows among those that are `usable`."""
    rows = np.flatnonzero(usable)
    size = min(len(rows), most)
    return rows[np.arange(size) * len(rows) // max(size, 1)]


def _damped(edges: sp.csr_array, counts: np.ndarray, kept: np.ndarray | None = None) -> sp.csr_array:
    """Weights over the root of the far end's neighbour count, since a hub says little about any one node."""
    data = edges.data / np.sqrt(counts[edges.indices])
    if kept is None:
        return with_data(edges, data)
    edges = with_data(edges, data * kept[edges.indices]).copy()
    edges.eliminate_zeros()
    return edges


def _scaled(matrix: sp.csr_array, factors: np.ndarray) -> sp.csr_array:
    return with_data(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _ratio(top: np.ndarray | np.floating | float, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom` in float64, with 0 for a division by 0."""
    return np.divide(top, bottom, out=np.zeros(len(bottom)), where=bottom > 0, dtype=np.float64)
