"""Vectors for new nodes, from the finished vectors of the old ones. It does not matter what made those."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra

from graphzoom.data import Graph
from graphzoom.io.storage.states import Fitted
from graphzoom.linalg import Matrix, present, product, unit_rows
from graphzoom.model.extension.maps import FEATURE_VOTES, FeatureMap, NeighborMap, Neighbors
from graphzoom.model.extension.rows import damped, keyed_rows, ratio, row_lengths, scaled, spaced_rows
from graphzoom.runtime import cached_property, run_blas

_SAMPLE = 1024  # old nodes that a map is fitted on
_SHARE = 16  # features have more to learn, so their map takes one node in so many if that is more
_SWEEPS = 3


class Placer:
    """Places a node with k neighbours along k·g∘m + 1.5·f(x), at the mean length of its old neighbours.

    m is the mean of the neighbours' vectors, each weighted by its edge over the root of its neighbour
    count. The gains g, one per column, take m to a node's own vector by least squares; for eigenvectors that
    is Nyström's extension. f is a `FeatureMap`. A last step through a `NeighborMap` adds what the node's
    role and the direction of its arcs tell. All are fitted on old nodes when first needed.

    Bare vectors, and those that are `plain`, do without the last step, and their features are never amounts.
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

        `sides` are their rows (m, n + m) of each matrix in `sides_of`, for the last step. A row is zero if
        no path leads from its node to a vector or to features.
        """
        lengths = row_lengths(self.vectors[used := np.unique(to_old.indices)])
        old_lengths = np.zeros(len(self.vectors), np.float32)
        old_lengths[used] = lengths
        # An old node with a zero vector has nothing to tell.
        to_old = damped(to_old, self.graph.neighbor_counts + 1, old_lengths > 0)
        votes = np.diff(to_old.indptr) + np.diff(to_new.indptr)
        to_new = damped(to_new, votes)
        outer = to_old.sum(axis=1)
        shares = ratio(votes, outer + to_new.sum(axis=1))
        fixed = product(scaled(to_old, shares), self.vectors) * self._gains
        if features is not None and self._feature_map is not None:
            fixed += FEATURE_VOTES * self._feature_map(features)
        lengths = np.where(outer > 0, ratio(to_old @ old_lengths, outer), self.typical_length)
        lengths = lengths.astype(np.float32)[:, None]
        vectors, among = unit_rows(fixed.copy()) * lengths, scaled(to_new, shares)
        if to_new.nnz and len(anchors := np.flatnonzero(vectors.any(axis=1))):
            # A sweep reaches one step further, so each node starts from the nearest one that has a vector.
            nearest = dijkstra(
                to_new, indices=anchors, return_predecessors=True, unweighted=True, min_only=True
            )[2]
            vectors[nearest >= 0] = vectors[nearest[nearest >= 0]]
            for _ in range(_SWEEPS):
                vectors = unit_rows(fixed + product(among, vectors) * self._gains) * lengths
        if sides and not self.plain:
            columns = np.r_[used, len(self.vectors) + np.arange(len(vectors))]
            table, counts = (
                np.r_[self.vectors[used], vectors],
                np.r_[self.graph.neighbor_counts[used] + 1, votes],
            )
            neighbors, sides = (
                Neighbors(table, row_lengths(table), counts),
                [side[:, columns] for side in sides],
            )
            estimate = partial(self.neighbor_map, sides, features, neighbors=neighbors)
            vectors = run_blas(estimate, [np.arange(len(vectors))])[0][0] * lengths
        return vectors

    @cached_property
    def typical_length(self) -> float:
        lengths = row_lengths(self.vectors[spaced_rows(self.graph.neighbor_counts > 0, _SAMPLE)])
        lengths = lengths if lengths.any() else row_lengths(self.vectors)
        return float(lengths.sum(dtype=np.float64) / max(np.count_nonzero(lengths), 1)) or 1.0

    @cached_property
    def _gains(self) -> np.ndarray:
        rows = spaced_rows(self.graph.neighbor_counts > 0, _SAMPLE)
        if not len(rows):
            return np.ones(self.vectors.shape[1], np.float32)
        means = self._means(rows)
        sums = (np.einsum("ij,ij->j", means, each, dtype=np.float64) for each in (self.vectors[rows], means))
        return ratio(*sums).astype(np.float32)

    def _means(self, rows: np.ndarray) -> np.ndarray:
        edges = damped(self.graph.weights[rows], self.graph.neighbor_counts)
        return product(scaled(edges, ratio(1, edges.sum(axis=1))), self.vectors)

    @cached_property
    def neighbor_map(self) -> NeighborMap:
        return NeighborMap(self.graph, self.vectors, self._feature_map)

    @cached_property
    def _feature_map(self) -> FeatureMap | None:
        features = self.graph.features
        if features is None:
            return None
        sample = present(features), max(_SAMPLE, len(self.vectors) // _SHARE)
        rows = spaced_rows(*sample) if self.plain else keyed_rows(self.graph, *sample)
        return FeatureMap(features[rows], self.vectors[rows], self.plain) if len(rows) > 1 else None
