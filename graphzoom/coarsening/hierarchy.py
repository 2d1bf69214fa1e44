"""A graph at several resolutions."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from graphzoom.coarsening.contraction import contract, membership
from graphzoom.data import Edges, Features, Graph, KeyedNodes, NameOrder, node_keys
from graphzoom.io.storage.container import read_state, write_state
from graphzoom.io.storage.states import graph_state, restored_graph, restored_levels
from graphzoom.linalg import Matrix
from graphzoom.runtime import FilePath, cached_property, tabulate


def coarse_graph(
    finer: Graph,
    assignment: np.ndarray,
    contracted: tuple[sp.csr_array, np.ndarray] | None = None,
    keys: np.ndarray | None = None,
) -> Graph:
    """The next level, whose nodes 0 … k − 1 are the clusters of `finer`.

    `contracted` are its weights and inner weights, and `keys` the `node_keys` of `finer`, if they are known.
    """
    if contracted is None:
        weights, diagonal = contract(finer.weights, assignment)
        contracted = weights, (diagonal + np.bincount(assignment, finer.inner_weights)).astype(np.float32)
    sizes = np.bincount(assignment, finer.sizes).astype(np.int64)
    keys, least = node_keys(finer) if keys is None else keys, np.full(len(sizes), np.iinfo(np.int64).max)
    np.minimum.at(least, assignment, keys)
    return finer.replace(
        nodes=KeyedNodes(least, np.arange(len(sizes)), None, sizes, finer.level + 1),
        edges=_CoarseEdges(finer.parts.edges, assignment, *contracted),
        features=finer.parts.features and _MeanFeatures(finer, keys, assignment, sizes),
        notes=(),
        finest=finer.finest,
    )


class _CoarseEdges(Edges):
    """They have no arcs. The `flows` are summed on first use, since only directed walks need them."""

    def __init__(
        self, finer: Edges, assignment: np.ndarray, weights: sp.csr_array, inner: np.ndarray
    ) -> None:
        super().__init__(unit=finer.unit, weights=weights, inner_weights=inner)
        self._finer, self._assignment = finer, assignment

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
            levels.append(coarse_graph(levels[-1], assignment))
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
        return Hierarchy(self.levels[: level + 1], self.assignments[:level], self.seconds[: level + 1])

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
