"""Paths through a graph: along or against its arcs, through one relation, or to nodes of one type.

A step replaces each node's row by the weighted mean over some of its neighbours. A path lists its steps in
the order in which they are applied, so the last is the one next to the node that receives the result.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from classifiers.auto.edge_columns import positions_of
from classifiers.auto.peers import peer_groups
from graphzoom.data import Graph
from graphzoom.linalg import inverse_power, padded, product, with_data

Path: TypeAlias = tuple[str, ...]
Maker: TypeAlias = Callable[[], sp.csr_array]

NEIGHBORS = "neighbours"
_MOST_KINDS = 6  # of the relations or the node types; the commonest get a step
_GROUPS = "groups by"
_LONGEST, _MOST_PATHS = 4, 12


class Steps:
    """The steps of a graph by name. Each matrix is made on first use, and one that it lacks is empty.

    Attributes
    ----------
    names : the steps that `paths` tries
    to_peers : for each direction, the path into the groups of `peer_groups` and back to the nodes
    """

    def __init__(self, graph: Graph, positions: np.ndarray | None = None) -> None:
        self.graph, self._positions, self._made = graph, positions, dict[str, sp.csr_array]()
        directions, kinds = _directions(graph), _kinds(graph)
        self._makers: dict[str, Maker] = {NEIGHBORS: lambda: graph.weights, **directions}
        self._makers |= {name: make for name, (_, make) in kinds.items()}
        common = sorted(kinds, key=lambda name: (-kinds[name][0], name))[: _MOST_KINDS * (len(kinds) > 1)]
        # Between nodes of several types, a mean over all neighbours would mix unlike things.
        covered = directions or (len(_types(graph)) > 1 and len(common) == len(kinds))
        self.names = [*([] if covered else [NEIGHBORS]), *directions, *common]
        self._peer_paths = {
            side: (f"{_GROUPS} {side}", f"nodes with similar {side}") for side in directions or [NEIGHBORS]
        }
        self.to_peers: list[Path] = list(self._peer_paths.values())

    @property
    def positions(self) -> np.ndarray:
        """`positions_of` the graph."""
        if self._positions is None:
            self._positions = positions_of(self.graph)
        return self._positions

    def __getitem__(self, name: str) -> sp.csr_array:
        for side, path in self._peer_paths.items():
            if name in path and name not in self._made:
                groups = peer_groups(self._makers[side](), self.positions)
                self._made |= zip(path, map(_row_means, (groups.T.tocsr(), groups)), strict=True)
        if name not in self._made:
            n = self.graph.n_nodes
            matrix = self._makers[name]() if name in self._makers else sp.csr_array((n, n), dtype=np.float32)
            self._made[name] = _row_means(matrix)
        return self._made[name]

    def paths(self, starts: np.ndarray, ends: np.ndarray, fewest: int) -> list[Path]:
        """The shortest paths that lead from the rows `starts` to the rows `ends`.

        All paths of up to two steps count, and longer ones until there are `fewest`. So on a graph of authors
        and papers, they run from author to author through a paper, and then through a venue or a word.
        """
        reached: dict[Path, np.ndarray] = {(): np.zeros((self.graph.n_nodes, 1), np.float32)}
        reached[()][starts] = 1
        found: list[Path] = []
        for length in range(1, _LONGEST + 1):
            longer = ((path, name) for path in reached for name in self.names)
            reached = {(*path, name): product(self[name], reached[path]) for path, name in longer}
            counts = {path: np.count_nonzero(block[ends]) for path, block in reached.items()}
            ranked = sorted((path for path in reached if reached[path].any()), key=lambda path: -counts[path])
            found += [path for path in ranked if counts[path]]
            reached = {path: reached[path] for path in ranked[: 2 * _MOST_PATHS]}
            if length > 1 and len(found) >= fewest:
                break
        return found[:_MOST_PATHS]

    def walk(
        self, paths: Sequence[Path], block: np.ndarray, rows: np.ndarray | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each path's place among the `paths`, and `rows` of the block after it. They share steps."""
        width, at = block.shape[1], slice(None) if rows is None else rows
        reached: dict[Path, np.ndarray] = {(): padded(block) if width % 8 > 1 else block}
        del block
        for length in range(1, max(map(len, paths), default=0) + 1):
            before, reached = reached, {}
            continued = {path[:length] for path in paths if len(path) > length}
            for path in dict.fromkeys(path[:length] for path in paths if len(path) >= length):
                step, start = self[path[-1]], before[path[:-1]]
                if path in continued:
                    reached[path] = product(step, start)
                    if path in paths:
                        yield paths.index(path), reached[path][at, :width]
                else:  # no later step needs the other rows
                    yield paths.index(path), product(step if rows is None else step[rows], start)[:, :width]


def title_of(path: Path) -> str:
    """Such as "sources of its targets"."""
    return path[-1] if path[0].startswith(_GROUPS) else " of ".join([*path[:-1], f"its {path[-1]}"])


def _directions(graph: Graph) -> dict[str, Maker]:
    parts = {} if graph.arcs is None else {"targets": "arc_weights", "sources": "reversed_arc_weights"}
    return {name: partial(getattr, graph.parts.edges, part) for name, part in parts.items()}


def _kinds(graph: Graph) -> dict[str, tuple[int, Maker]]:
    """A step for each relation, with its size. Without several of those, one to the nodes of each type."""
    relations = graph.relations or {}
    if len(relations) > 1 or len(types := _types(graph)) < 2:
        return {f"{name} neighbours": (matrix.nnz, matrix.copy) for name, matrix in relations.items()}
    masks = {name: np.asarray(graph.node_types == name) for name in types}
    return {
        f"{name} nodes": (int(graph.neighbor_counts[mask].sum()), partial(_columns_only, graph.weights, mask))
        for name, mask in masks.items()
    }


def _types(graph: Graph) -> set[str]:
    return set() if graph.node_types is None else set(graph.node_types.tolist())


def _columns_only(matrix: sp.csr_array, kept: np.ndarray) -> sp.csr_array:
    return matrix @ sp.diags_array(kept.astype(np.float32))


def _row_means(matrix: sp.csr_array) -> sp.csr_array:
    totals, counts = matrix.sum(axis=1, dtype=float), np.diff(matrix.indptr)
    factors = np.repeat(inverse_power(totals / (totals.max(initial=0) or 1), 1), counts)
    factors *= matrix.data / (totals.max(initial=0) or 1)
    return with_data(matrix, factors)
