"""A graph at several resolutions."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from graphzoom.coarsening.contraction import contract, membership
from graphzoom.graph import Graph, Matrix, with_data
from graphzoom.io.atomic import FilePath
from graphzoom.io.states import VERSION, graph_state, restored_graph, restored_levels
from graphzoom.io.stored import read_state, write_state
from graphzoom.locks import cached_property
from graphzoom.tabulate import tabulate


class CoarseGraph(Graph):
    """A level above the finest. Its nodes are 0 … k − 1, the clusters of the level below.

    Features and `adjacency` are made on first use, since the built-in stages seldom need them.
    """

    def __init__(
        self, finer: Graph, assignment: np.ndarray, known: tuple[sp.csr_array, np.ndarray] | None = None
    ) -> None:
        if known is None:
            weights, diagonal = contract(finer.weights, assignment)
            known = weights, (diagonal + np.bincount(assignment, finer.inner_weights)).astype(np.float32)
        self.weights, self.inner_weights = known
        self.sizes = np.bincount(assignment, finer.sizes).astype(np.int64)
        self.nodes, self.node_types, self.notes = np.arange(len(self.sizes)), None, ()
        self.unit, self.level = finer.unit, finer.level + 1
        self._finer, self._assignment = finer, assignment

    @property
    def finest(self) -> Graph:
        return self._finer.finest

    @cached_property
    def adjacency(self) -> sp.csr_array:
        """The summed weights, in the unit of the input."""
        weights = self.weights
        return weights if self.unit == 1 else with_data(weights, weights.data.astype(np.float64) * self.unit)

    @cached_property
    def features(self) -> Matrix | None:  # type: ignore[override]
        """The mean over the original nodes, which is not the mean of the means of the level below."""
        if self._finer.features is None:
            return None
        shares = (self._finer.sizes / self.sizes[self._assignment]).astype(np.float32)
        means = membership(self._assignment, shares) @ self._finer.features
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
        self, levels: Sequence[Graph], assignments: Sequence[np.ndarray], seconds: Sequence[float]
    ) -> None:
        self._given, self.assignments, self.seconds = tuple(levels), tuple(assignments), tuple(seconds)

    def __setstate__(self, state: dict) -> None:
        vars(self).update({"_given": state.get("levels")} | state)  # pickles of release 0.2 have only those

    @cached_property
    def levels(self) -> tuple[Graph, ...]:
        """Those that were not given follow from the assignments, when they are first needed."""
        levels = list(self._given)
        for assignment in self.assignments[len(levels) - 1 :]:
            levels.append(CoarseGraph(levels[-1], assignment))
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
        write_state(path, "hierarchy", VERSION, state)

    @staticmethod
    def load(path: FilePath) -> "Hierarchy":
        """Read what `save` wrote, in this release or an earlier one."""
        with read_state(path, "hierarchy", VERSION) as state:
            finest = restored_graph(state["graph"])
            return Hierarchy([finest], *restored_levels(finest.n_nodes, state))

    def __repr__(self) -> str:
        rows = [("level", "nodes", "edges")]
        rows += [
            (str(at), f"{graph.n_nodes:,}", f"{graph.n_edges:,}") for at, graph in enumerate(self.levels)
        ]
        return tabulate(rows)
