"""How a graph differs from the one that a model has, node by node."""

from typing import Any, NamedTuple

import numpy as np

from graphzoom.data import Features, Graph, Named, Nodes
from graphzoom.errors import InputError, warn
from graphzoom.io.convert import as_graph
from graphzoom.linalg import Matrix, present, take_rows
from graphzoom.model.extension.growth import listed_names
from graphzoom.model.extension.rows import ratio, sides_of
from graphzoom.model.extension.spelling import is_prefixed, model_names
from graphzoom.runtime import edge_blocks, even_blocks, kernel, run, run_kernel

_ROUNDING = 1e-6  # of shares of 32-bit weights
_HEAVIER = 0.05  # the least change in log(1 + degree) that counts, if a node's edges keep their shares


class Changes(NamedTuple):
    """Each array has an entry per node of the new graph."""

    rows: np.ndarray  # its row in the old graph, or −1
    kept: np.ndarray  # the share of its edge weight that goes to the same neighbours as before
    edges: np.ndarray  # whether its edges changed
    features: np.ndarray  # whether it is an old node, and its features changed


def read_like(old: Graph, data: Any, features: Any = None) -> Graph:
    """`as_graph` with the reading options, the direction and the feature encoding of `old`."""
    table = isinstance(data, list | dict) or hasattr(data, "columns")
    return as_graph(
        data,
        features,
        bipartite=(table and is_prefixed(old)) or None,
        directed=old.arcs is not None,
        feature_encoding=old.feature_encoding,
        reading=old.reading,
    )


def next_graph(old: Graph, data: Any, features: Any) -> Graph:
    """`read_like`, with the names that `old` has for its nodes, and with its features if none are given."""
    graph = read_like(old, data, features)
    if graph.node_types is not None:
        graph = graph.replace(nodes=Nodes(model_names(old, graph), graph.node_types))
    if old.features is None and graph.features is not None:
        warn("the model was fitted without features, so those of the new graph are not used")
        graph = graph.with_features(None)
    if old.features is not None and graph.features is None:
        graph = graph.replace(
            features=Features(take_rows(old.features, old_rows(old, graph)), old.feature_encoding)
        )
    if graph.n_features != old.n_features:
        raise InputError(
            f"the model was fitted on {old.n_features:,} features, but the new graph has {graph.n_features:,}"
        )
    return graph.replace(reading=(old.reading or {}) | (graph.reading or {}) or None)


def old_rows(old: Named, new: Named) -> np.ndarray:
    """The row in `old` of each node of `new`, or −1. Some node must be in both."""
    if old.nodes.dtype == new.nodes.dtype and np.array_equal(old.nodes, new.nodes):
        return np.arange(len(old))
    rows = old.find(new.nodes)
    if rows.max() < 0:
        raise InputError(
            f"no node is known from before: the earlier names are like {str(old.nodes[0])!r}, "
            f"and the new ones like {str(new.nodes[0])!r}"
        )
    return rows


def same_graph_rows(old: Graph, graph: Graph) -> np.ndarray | None:
    """If the two are the same graph in any order, the row in `old` of each node of `graph`."""
    if graph.parts.edges is old.parts.edges and graph.parts.features is old.parts.features:
        return np.arange(old.n_nodes)
    if any(getattr(old, count) != getattr(graph, count) for count in ("n_nodes", "n_edges", "n_features")):
        return None
    if old.find(graph.nodes).min() < 0:
        return None
    changes = find_changes(old, graph)
    return None if (changes.edges | changes.features).any() else changes.rows


def find_changes(old: Graph, graph: Graph) -> Changes:
    """Compare two graphs by the names of their nodes. The unit of the weights makes no difference."""
    rows = old_rows(old, graph)
    known = rows >= 0
    if 2 * (count := np.count_nonzero(known)) < old.n_nodes:
        warn(
            f"{old.n_nodes - count:,} of the model's {old.n_nodes:,} nodes are not in the new graph, and are "
            "removed. update takes the whole graph; to add only new edges, use extend"
        )
    places = np.full(old.n_nodes, -1, np.int32)
    places[rows[known]] = np.flatnonzero(known)
    (before, was), (after, now) = _totals(old), _totals(graph)
    before, was, kept = np.where(known, before[rows], 0), was[rows], np.zeros(graph.n_nodes)
    scales = ratio(1, before), ratio(1, after)
    for earlier, later in zip(sides_of(old), sides_of(graph), strict=True):
        arrays = [getattr(each, name) for each in (earlier, later) for name in ("indptr", "indices", "data")]
        run_kernel(_add_overlap, edge_blocks(later.indptr), rows, places, *arrays, *scales, kept)
    kept[known & ((kept > 1 - _ROUNDING) | (before + after == 0))] = 1
    edges = (kept < 1) | (was != now) | (np.abs(np.log1p(before) - np.log1p(after)) > _HEAVIER)
    features = np.zeros(graph.n_nodes, bool)
    if graph.features is not None:
        features[known] = differing_rows(old.features, rows[known], graph.features, np.flatnonzero(known))
        if len(bare := np.flatnonzero(~known)[~present(graph.features[~known])]):
            warn(
                f"new nodes without features, placed by their edges alone: {listed_names(graph.nodes[bare])}"
            )
    return Changes(rows, kept, edges, features)


def differing_rows(first: Matrix, rows: np.ndarray, second: Matrix, others: np.ndarray) -> np.ndarray:
    """Whether each of `first[rows]` differs from that of `second[others]`. Either may be dense or sparse."""

    def compare(at: slice) -> np.ndarray:
        return np.asarray((first[rows[at]] != second[others[at]]).sum(axis=1)).ravel() > 0

    if first is second and np.array_equal(rows, others):
        return np.zeros(len(rows), bool)
    return np.concatenate(run(compare, even_blocks(len(rows), 1 << 12)))


def _totals(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """The weight and the number of each node's edges, or of its arcs both ways."""
    totals, sides = np.zeros(graph.n_nodes), sides_of(graph)
    for side in sides:
        run_kernel(_add_sums, edge_blocks(side.indptr), side.indptr, side.data, totals)
    return totals, np.sum([np.diff(side.indptr) for side in sides], axis=0)


@kernel
def _add_sums(start: int, stop: int, indptr: np.ndarray, data: np.ndarray, totals: np.ndarray) -> None:
    """In 64 bits, unlike `degrees`, so that the shares of a row that did not change add up to 1."""
    for u in range(start, stop):
        total = 0.0
        for edge in range(indptr[u], indptr[u + 1]):
            total += data[edge]
        totals[u] += total


@kernel
def _add_overlap(
    start: int,
    stop: int,
    rows: np.ndarray,
    places: np.ndarray,
    old_indptr: np.ndarray,
    old_indices: np.ndarray,
    old_data: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    old_scales: np.ndarray,
    scales: np.ndarray,
    kept: np.ndarray,
) -> None:
    """Add Σ_v min(old share of v, new share of v) for each new row. `places` takes old nodes to new ones."""
    for u in range(start, stop):
        if rows[u] < 0:
            continue
        at, end, total = np.int64(indptr[u]), indptr[u + 1], 0.0
        for edge in range(old_indptr[rows[u]], old_indptr[rows[u] + 1]):
            v = places[old_indices[edge]]
            if at == end or indices[at] != v:  # mostly it is the next entry
                at = indptr[u] + np.searchsorted(indices[indptr[u] : end], v)
            if at < end and indices[at] == v:
                total += min(old_data[edge] * old_scales[u], data[at] * scales[u])
                at += 1
        kept[u] += total
