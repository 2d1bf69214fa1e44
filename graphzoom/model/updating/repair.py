"""Moves the vectors of the nodes whose surroundings changed, and leaves the others as they are."""

from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from graphzoom.data import Graph, node_keys
from graphzoom.errors import warn
from graphzoom.linalg import empty_block, random_rows, take_rows, unit_rows
from graphzoom.model.extension.growth import listed_names
from graphzoom.model.extension.maps import Neighbors
from graphzoom.model.extension.placement import Placer
from graphzoom.model.extension.rows import ratio, row_lengths, sides_of, to_unit
from graphzoom.model.updating.changes import Changes
from graphzoom.runtime import even_blocks, run_blas

_SWEEPS = 3
_NOTICED = 0.1  # how far a node's neighbours must move on average, as unit vectors, for it to follow
_BLOCK = 2048  # rows whose inputs stay in cache


class Repair:
    """Gives a node the direction F(new graph) + k²·(x − F(old graph)).

    F is the model's `NeighborMap` and x the node's old direction. So x − F is what only the fit knew of the
    node, and k is the share of its edges and features that it kept. A new node has k = 0, and so has one
    whose edges were all rewired. A node whose neighbours move far is repaired in the next sweep.

    Attributes
    ----------
    vectors : (n, e) the result, in the order of the new graph
    kept : (n,) each node's k
    moved : (n,) whether its vector was worked out again
    """

    def __init__(self, placer: Placer, graph: Graph, changes: Changes) -> None:
        self.placer, self.graph, self.rows = placer, graph, changes.rows
        self.vectors, self.kept = take_rows(placer.vectors, changes.rows), changes.kept.copy()
        self.moved = changes.edges | changes.features
        if not self.moved.any():
            return
        self.map = placer.neighbor_map
        self.lengths = np.where(self.rows >= 0, self.map.fitted.lengths[self.rows], 0)
        if changes.features.any():
            self._discount_features(np.flatnonzero(changes.features))
        active = np.flatnonzero(self.moved)
        blank = active[(self.kept[active] == 0) | (self.lengths[active] == 0)]
        self._start(blank)
        for _ in range(_SWEEPS):
            self.moved[active] = True
            steps = self._sweep(active)
            steps[blank], blank = 1, blank[:0]
            far = np.flatnonzero(steps > _NOTICED)
            active = np.flatnonzero(steps[far] @ graph.weights[far] > _NOTICED * graph.degrees)
            if not len(active):
                break

    def _discount_features(self, rows: np.ndarray) -> None:
        """Features count as changed as far as that changes the vector that they point to."""
        before, after = (
            self.map.of_features(graph.features, at)
            for graph, at in ((self.placer.graph, self.rows[rows]), (self.graph, rows))
        )
        self.kept[rows] *= 1 - np.minimum(row_lengths(after - before) / 2, 1)

    def _start(self, blank: np.ndarray) -> None:
        """Give a first vector to the nodes that have none, or whose old one says nothing about them."""
        if not len(blank):
            return
        earlier = self.vectors[blank]
        self._set(blank, np.zeros_like(earlier))
        self._sweep(blank)
        linked = self.graph.neighbor_counts[blank] > 0
        blank, earlier = blank[linked], earlier[linked]
        if not len(lost := self._spread(blank)):
            return
        # With no path to a settled node, an old vector is still better than none.
        self._set(lost, earlier[np.searchsorted(blank, lost)])
        if len(lost := self._spread(blank)):
            self._seed(lost)

    def _spread(self, rows: np.ndarray) -> np.ndarray:
        """Give each of `rows` without a vector the nearest one among them. Return those still without."""
        known = self.lengths[rows] > 0
        if known.any() and not known.all():
            edges, anchors = self.graph.weights[rows][:, rows], np.flatnonzero(known)
            nearest = dijkstra(
                edges, indices=anchors, return_predecessors=True, unweighted=True, min_only=True
            )[2]
            self._set(rows[nearest >= 0], self.vectors[rows[nearest[nearest >= 0]]])
        return rows[self.lengths[rows] == 0]

    def _seed(self, rows: np.ndarray) -> None:
        """Start each component of strangers from a random direction of its own, which its names fix."""
        count, components = connected_components(self.graph.weights[rows][:, rows], directed=False)
        keys, least = node_keys(self.graph)[rows], np.full(count, np.iinfo(np.int64).max)
        np.minimum.at(least, components, keys)
        width = self.vectors.shape[1]
        directions = unit_rows(2 * random_rows(least[components], width, 0) + random_rows(keys, width, 1))
        self._set(rows, directions * np.float32(self.placer.typical_length))
        warn(
            "no path leads from these nodes to one that the model knows, so their vectors show only that "
            f"they belong together: {listed_names(self.graph.nodes[rows])}"
        )

    def _sweep(self, active: np.ndarray) -> np.ndarray:
        """Work out the `active` rows from the present vectors. Return (n,) how far each direction moved."""
        result, steps = empty_block(len(active), self.vectors.shape[1]), np.zeros(len(self.rows), np.float32)
        neighbors = Neighbors(self.vectors, self.lengths, self.graph.neighbor_counts)
        now = partial(self.map, sides_of(self.graph), self.graph.features, neighbors=neighbors)
        earlier = self.placer.graph
        before = partial(self.map, sides_of(earlier), earlier.features, neighbors=self.map.fitted)
        typical = np.float32(self.placer.typical_length)

        def work(at: slice) -> None:
            directions, lengths = now(rows := active[at])
            lengths[lengths == 0] = typical
            own = self.map.fitted.lengths[self.rows[rows]]
            if len(old := np.flatnonzero(kept := self.kept[rows] * (own > 0))):
                origins, kept = self.rows[rows[old]], kept[old].astype(np.float32)
                residuals = to_unit(self.placer.vectors[origins])
                residuals -= before(origins)[0]
                residuals *= kept[:, None] ** 2
                directions[old] += residuals
                lengths[old] += kept * (own[old] - lengths[old])
            products = np.einsum("ij,ij->i", to_unit(directions), self.vectors[rows])
            steps[rows] = np.sqrt(np.maximum(2 - 2 * ratio(products, self.lengths[rows]), 0))
            np.multiply(directions, lengths[:, None], out=result[at])

        run_blas(work, even_blocks(len(active), _BLOCK))
        self._set(active, result)
        return steps

    def _set(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        self.vectors[rows], self.lengths[rows] = vectors, row_lengths(vectors)
