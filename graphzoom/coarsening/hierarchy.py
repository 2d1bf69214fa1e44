"""A graph at several resolutions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.coarsening.contraction import contract, contract_thinly, membership
from graphzoom.data import Edges, Features, Graph, KeyedNodes, NameOrder, node_keys
from graphzoom.io.storage.container import read_state, write_state
from graphzoom.io.storage.states import graph_state, restored_graph, restored_levels
from graphzoom.linalg import Matrix
from graphzoom.runtime import FilePath, cached_property, tabulate


def coarse_graph(finer: Graph, assignment: np.ndarray, order: NameOrder) -> Graph:
    """The next level, whose nodes 0 … k − 1 are the clusters of `finer`. `order` is that of the finest."""
    sizes = np.bincount(assignment, finer.sizes).astype(np.int64)
    keys = order.keys if finer is order.given else node_keys(finer)
    least = np.full(len(sizes), np.iinfo(np.int64).max)
    np.minimum.at(least, assignment, keys)
    return finer.replace(
        nodes=KeyedNodes(least, np.arange(len(sizes)), None, sizes, finer.level + 1),
        edges=_CoarseEdges(finer.parts.edges, assignment, order),
        features=finer.parts.features and _MeanFeatures(finer, keys, assignment, sizes),
        notes=(),
        finest=finer.finest,
    )


class _CoarseEdges(Edges):
    """The sums of the edges between clusters, each form made on first use. The default takes a sample."""

    def __init__(self, finer: Edges, assignment: np.ndarray, order: NameOrder) -> None:
        super().__init__(unit=finer.unit)
        self._finer, self._assignment, self._order = finer, assignment, order
        self._samples: dict[float, tuple[Edges, np.ndarray]] = {}

    @cached_property
    def _contracted(self) -> tuple[sp.csr_array, np.ndarray]:
        weights, diagonal = contract(self._finer.weights, self._assignment)
        inner = diagonal + np.bincount(self._assignment, self._finer.inner_weights)
        return weights, inner.astype(np.float32)

    @cached_property
    def weights(self) -> sp.csr_array:
        return self._contracted[0]

    @cached_property
    def inner_weights(self) -> np.ndarray:
        return self._contracted[1]

    @cached_property
    def neighbor_counts(self) -> np.ndarray:
        return next(iter(self._samples.values()))[1] if self._samples else np.diff(self.weights.indptr)

    def thinned(self, kept: float) -> Edges:
        return self._sample(kept)[0]

    def _sample(self, kept: float) -> tuple[Edges, np.ndarray]:
        """It is drawn from the finest level, so that errors do not add up, and in the order of the names."""
        if kept not in self._samples:
            edges: Any = self._finer
            clusters = self._assignment
            while isinstance(edges, _CoarseEdges) and edges._order is self._order:
                edges, clusters = edges._finer, clusters[edges._assignment]
            finest, rows = self._order.graph, self._order.rows
            clusters = clusters if rows is None else clusters[rows]
            weights, diagonal, counts = contract_thinly(finest.weights, clusters, kept)
            inner = (diagonal + np.bincount(clusters, finest.inner_weights)).astype(np.float32)
            self._samples[kept] = Edges(unit=self.unit, weights=weights, inner_weights=inner), counts
        return self._samples[kept]

    @cached_property
    def flows(self) -> sp.csr_array | None:
        if self._finer.flows is None:
            return None
        arcs = self._finer.flows.tocoo()
        sources, targets = self._assignment[arcs.row], self._assignment[arcs.col]
        between = sources != targets
        entries = arcs.data[between].astype(np.float64), (sources[between], targets[between])
        return sp.csr_array(entries, shape=self.weights.shape).astype(np.float32)


class _MeanFeatures(Features):
    """The mean over each cluster's original nodes. It is made on first use, since few stages need it."""

    def __init__(self, finer: Graph, keys: np.ndarray, assignment: np.ndarray, sizes: np.ndarray) -> None:
        self._finer, self._keys, self._assignment, self._sizes = finer, keys, assignment, sizes
        self.encoding = self.table = None

    @cached_property
    def matrix(self) -> Matrix:  # type: ignore[override]
        shares = (self._finer.sizes / self._sizes[self._assignment]).astype(np.float32)
        # Sums in this order do not depend on that of the input.
        rows = np.argsort(self._keys).astype(np.int32)
        members = membership(self._assignment[rows], shares[rows])
        members.indices = rows[members.indices]
        means = members @ self._finer.features
        # SciPy would sort them in place at some later call, and so change the order of sums.
        return means if isinstance(means, np.ndarray) else means.sorted_indices()


class Hierarchy:
    """A graph and its coarser copies. `coarsen` builds one; `GraphZoom.fit` and `refine` take it.

    Attributes
    ----------
    levels : a `Graph` per level, the finest first
    assignments : `assignments[l][u]` is the node of level l + 1 that holds node u of level l
    seconds : the wall time that made each level; the first is that of fusion, if it is known
    """

    def __init__(
        self,
        levels: Sequence[Graph],
        assignments: Sequence[np.ndarray],
        seconds: Sequence[float],
        order: NameOrder | None = None,
    ) -> None:
        self._given, self.assignments, self.seconds = tuple(levels), tuple(assignments), tuple(seconds)
        if order is not None:
            self.order = order

    @cached_property
    def order(self) -> NameOrder:
        """The finest level in the order of its names, which is how the built-in parts take it."""
        return NameOrder(self.finest)

    def in_name_order(self) -> "Hierarchy":
        """This hierarchy on `order.graph`. The coarse levels are the same."""
        rows, assignments = self.order.rows, [*self.assignments]
        if rows is not None and assignments:
            assignments[0] = assignments[0][rows]
        return Hierarchy([self.order.graph, *self.levels[1:]], assignments, self.seconds)

    @cached_property
    def levels(self) -> tuple[Graph, ...]:
        """Those that were not given follow from the assignments, when they are first needed."""
        levels = list(self._given)
        for assignment in self.assignments[len(levels) - 1 :]:
            levels.append(coarse_graph(levels[-1], assignment, self.order))
        return tuple(levels)

    @property
    def n_levels(self) -> int:
        """The number of coarsening steps: 0 for the graph alone."""
        return len(self.assignments)

    @property
    def finest(self) -> Graph:
        return self._given[0]

    @property
    def coarsest(self) -> Graph:
        return self.levels[-1]

    def clusters(self, level: int = -1) -> np.ndarray:
        """(n,) the node of `level` that holds each node of the finest graph."""
        clusters = np.arange(self.finest.n_nodes, dtype=np.int32)
        for assignment in self.assignments[: range(self.n_levels + 1)[level]]:
            clusters = assignment[clusters]
        return clusters

    def descent(self) -> list[tuple[Graph, np.ndarray]]:
        """The way back to the finest level: each graph below the coarsest, with its nodes' parents."""
        return list(zip(self.levels, self.assignments, strict=False))[::-1]

    def up_to(self, level: int) -> "Hierarchy":
        """The hierarchy that ends at `level`. It shares this one's graphs."""
        levels, seconds = self.levels[: level + 1], self.seconds[: level + 1]
        return Hierarchy(levels, self.assignments[:level], seconds, self.order)

    def save(self, path: FilePath) -> None:
        """Write the finest graph, its features and the assignments as one .npz file, whole or not at all."""
        state = {
            "graph": graph_state(self.finest),
            "assignments": list(self.assignments),
            "seconds": self.seconds,
        }
        write_state(path, "hierarchy", state)

    @staticmethod
    def load(path: FilePath) -> "Hierarchy":
        """Read what `save` wrote, in this release or an earlier one."""
        with read_state(path, "hierarchy") as state:
            finest = restored_graph(state["graph"])
            return Hierarchy([finest], *restored_levels(finest.n_nodes, state))

    def __repr__(self) -> str:
        rows = [("level", "nodes", "edges")]
        rows += [
            (str(at), f"{graph.n_nodes:,}", f"{graph.n_edges:,}") for at, graph in enumerate(self.levels)
        ]
        return tabulate(rows)
