"""Splits a graph's edges for link prediction, and draws the non-edges to tell them from."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, NameOrder
from graphzoom.errors import InputError, check_integer, check_number
from graphzoom.runtime import kernel
from graphzoom.tasks.evaluation.latest import hold_out_latest

_ROUNDS = 8  # of drawing from one pool, before a wider one is tried


class EdgeSplit(NamedTuple):
    """A training graph with all nodes, and two (m, 2) arrays of row numbers.

    The smaller number is first, except that the `edges` of a directed graph are arcs, from source to target.
    """

    train: Graph
    edges: np.ndarray
    non_edges: np.ndarray
    notes: list[str]

    def restored(self, order: NameOrder) -> "EdgeSplit":
        """This split of a graph in name order, in the rows that the graph was given in."""
        if order.rows is None:
            return self
        train = order.given.replace(edges=self.train.parts.edges.mapped(order.restored_square), notes=())
        edges = order.rows[self.edges] if train.arcs is not None else np.sort(order.rows[self.edges])
        return EdgeSplit(train, edges, np.sort(order.rows[self.non_edges]), self.notes)

    def columns(self) -> dict[str, np.ndarray]:
        """A row per pair or arc: `source`, `target`, and `part`, which is train, test or non-edge."""
        kept = sp.triu(self.train.adjacency, 1) if self.train.arcs is None else self.train.arcs
        parts = {"train": np.transpose(kept.nonzero()), "test": self.edges, "non-edge": self.non_edges}
        sources, targets = self.train.nodes[np.concatenate(list(parts.values())).T]
        part = np.repeat(np.array(list(parts), object), list(map(len, parts.values())))
        return {"source": sources, "target": targets, "part": part}


def check_hold_out(hold_out: float) -> None:
    """Refuse what is neither a share nor a number of edges."""
    if isinstance(hold_out, Integral):
        check_integer("hold_out (--hold-out), as a number of edges,", hold_out, 1)
    elif check_number("hold_out (--hold-out)", hold_out, 0, strict=True) >= 1:
        raise InputError(f"hold_out (--hold-out) must be a share below 1 or a whole number, not {hold_out!r}")


def split_edges(graph: Graph, hold_out: float, rng: np.random.Generator) -> EdgeSplit:
    """Hold out a share or a number of edges: the latest, if the graph has times.

    Otherwise they are random. A spanning forest is spared, so no component splits, and mutual arcs go
    together, since the one would give the other away.
    """
    check_hold_out(hold_out)
    upper = sp.triu(graph.adjacency, 1, format="csr")
    if graph.time_ranks is None:
        train, edges, notes = _hold_out_random(graph, upper, hold_out, rng)
    else:
        train, edges, notes = hold_out_latest(graph, hold_out)
    return EdgeSplit(train, edges, _non_edges(graph, upper, edges, rng, notes), notes)


def _hold_out_random(
    graph: Graph, upper: sp.csr_array, hold_out: float, rng: np.random.Generator
) -> tuple[Graph, np.ndarray, list[str]]:
    ends = np.c_[np.repeat(np.arange(graph.n_nodes, dtype=np.int32), np.diff(upper.indptr)), upper.indices]
    free = np.flatnonzero(_closes_cycle(ends, rng.permutation(upper.nnz), graph.n_nodes))
    exact = isinstance(hold_out, Integral)
    wanted = int(hold_out) if exact else max(1, int(hold_out * upper.nnz))
    notes = []
    if len(free) < wanted:
        notes.append(
            f"only {len(free):,} of the {upper.nnz:,} edges can be held out without cutting the graph apart, "
            f"and hold_out (--hold-out) asks for {wanted:,}"
        )
        if exact or not len(free):
            raise InputError(notes[0])
    chosen = rng.choice(free, min(wanted, len(free)), replace=False)
    edges = ends[chosen]
    held = sp.csr_array((upper.data[chosen], tuple(edges.T)), shape=upper.shape)
    kept = (graph.adjacency - (held + held.T)) > 0
    train = graph.replace(
        edges=graph.parts.edges.mapped(lambda matrix: matrix.multiply(kept).tocsr()), notes=()
    )
    if graph.arcs is not None:
        edges = np.r_[edges, edges[:, ::-1]]
        edges = edges[graph.arcs[tuple(edges.T)] > 0]
    return train, edges, notes


@kernel
def _closes_cycle(ends: np.ndarray, order: np.ndarray, n: int) -> np.ndarray:
    """Which of the (m, 2) edges Kruskal's forest leaves out, in this order. SciPy's is 3× slower."""
    roots, closes, trees = np.arange(n, dtype=np.int32), np.ones(len(ends), np.bool_), n
    for edge in order:
        u, v = ends[edge, 0], ends[edge, 1]
        while roots[u] != u:
            roots[u] = u = roots[roots[u]]
        while roots[v] != v:
            roots[v] = v = roots[roots[v]]
        if u != v:
            roots[max(u, v)], closes[edge], trees = min(u, v), False, trees - 1
            if trees == 1:
                break
    return closes


def _non_edges(
    graph: Graph, upper: sp.csr_array, edges: np.ndarray, rng: np.random.Generator, notes: list[str]
) -> np.ndarray:
    """Draw as many distinct non-edges of the whole graph as there are `edges`, by re-pairing their ends.

    Against uniform non-edges, degree alone would beat most embeddings. A small or dense graph may have too
    few such pairs, and then the ends of all edges are used.
    """
    n, count = graph.n_nodes, len(edges)
    types, found = graph.parts.nodes.type_numbers.astype(np.int64), np.empty(0, np.int64)
    for attempt in range(2 * _ROUNDS):
        if attempt == _ROUNDS:
            notes.append("too few non-edges join the ends of held-out edges, so the ends of others were used")
            edges = np.transpose(upper.nonzero())
        size = max(3 * count if attempt else count * 5 // 4, 1000)
        first, second = _repaired(edges, types, size, rng).T.astype(np.int64)
        keys = np.sort(np.minimum(first, second) * n + np.maximum(first, second))
        first, second = np.divmod(keys, n)
        usable = (np.diff(keys, prepend=-1) > 0) & (first != second) & (upper[first, second] == 0)
        found = np.r_[found, rng.permutation(keys[usable & ~np.isin(keys, found)])]
        if len(found) >= count:
            break
    else:
        if not len(found):
            raise InputError("the graph is complete or nearly so: found no non-edges to tell its edges from")
        notes.append(f"the graph is so dense that only {len(found):,} non-edges were found")
    return np.transpose(np.divmod(found[:count], n))


def _repaired(edges: np.ndarray, types: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, 2) an end of one edge with an end of another that joins the same two node types."""
    ends = edges.ravel()
    first, second = rng.integers(len(ends), size=(count, 2)).T
    if not types.any():
        return np.c_[ends[first], ends[second]]
    partners = np.arange(len(ends)) ^ 1
    roles = np.unique(types[ends] * (types.max() + 1) + types[ends[partners]], return_inverse=True)[1]
    sizes = np.bincount(roles)
    role = roles[partners[first]]
    second = np.argsort(roles, kind="stable")[(np.cumsum(sizes) - sizes)[role] + second % sizes[role]]
    return np.c_[ends[first], ends[second]]
