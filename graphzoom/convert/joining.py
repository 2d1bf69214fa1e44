"""Gives a graph the rows of a matrix as features: by name, or by place only where that is safe."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.adjacency import as_csr
from graphzoom.errors import InputError, warn
from graphzoom.graph import Graph, checked_features
from graphzoom.names import as_names, integer_ids
from graphzoom.parallel import even_blocks, run


def join_by_name(graph: Graph, names: np.ndarray, matrix: Any) -> Graph:
    """Return the graph with features whose rows have these distinct names."""
    if matrix.shape[:1] != names.shape:
        raise InputError(f"the features: {len(names):,} names do not fit a matrix of shape {matrix.shape}")
    rows = graph.find(names)
    return place_rows(graph, rows, names[rows < 0], matrix, "the features")


def place_rows(
    graph: Graph,
    rows: np.ndarray,
    strangers: np.ndarray,
    matrix: Any,
    origin: str,
    notes: Sequence[str] = (),
    losses: Sequence[str] = (),
) -> Graph:
    """Give row i of `matrix` to the node `rows[i]`. Those of -1 become new nodes, named by `strangers`.

    `notes` are for the record; `losses` are also warned of.
    """
    if len(strangers) == len(rows):
        example = f"has names such as {str(strangers[0])!r}" if len(rows) else "is empty"
        raise InputError(
            f"no name in {origin} matches a node: it {example}, and the graph has {str(graph.nodes[0])!r}"
        )
    # Nodes that only the table knows follow in order of name, so that the order of its rows is irrelevant.
    order, n = np.argsort(np.fromiter(map(str, strangers.tolist()), object)), graph.n_nodes + len(strangers)
    source = np.full(graph.n_nodes + 1, -1)  # the spare place takes the rows of -1
    source[rows] = np.arange(len(rows))
    source = np.r_[source[:-1], np.flatnonzero(rows < 0)[order]]
    listed_only = matrix.shape[1:] == (0,)
    if n > len(rows) and not listed_only:
        example = str(graph.nodes[source.argmin()])
        losses = [*losses, f"nodes without features: {n - len(rows):,}, such as {example!r}"]
    for loss in losses:
        warn(f"{origin}: {loss}")
    notes = [
        "a list of nodes, without features" if listed_only else "features joined by name",
        *notes,
        *losses,
    ]
    if len(strangers):
        notes.append(f"nodes without edges added: {len(strangers):,}, such as {str(strangers[order[0]])!r}")
        graph = _with_isolated(graph, strangers[order].tolist())
    return _owning(graph, None if listed_only else _gathered(matrix, source), "; ".join(notes))


def join_by_place(graph: Graph, matrix: Any, from_edges: bool, copy: bool = True) -> Graph:
    """Return the graph with features that have no names. Without `copy`, it may keep the matrix itself.

    `from_edges` means that the nodes are in the order in which they turned up. If they are integers, the
    author of the matrix cannot have meant that order.
    """
    ids = integer_ids(graph.nodes) if from_edges else None
    if ids is None:
        return _owning(
            graph, matrix, "feature rows follow the nodes' order of first appearance" * from_edges, copy
        )
    try:
        matrix = matrix if sp.issparse(matrix) else np.atleast_1d(matrix)
    except ValueError as error:
        raise InputError(f"the features must be a matrix of numbers: {error}") from None
    n = matrix.shape[0]
    if ids.min() == 0 and ids.max() == n - 1:
        note = "row i of the features belongs to node i"
        if len(unused := np.flatnonzero(np.bincount(ids) == 0)):
            graph = _with_isolated(graph, unused.tolist())
            note += f"; nodes with features but no edges: {len(unused):,}"
        return _owning(graph, _gathered(matrix, np.r_[ids, unused]), note)
    if n == len(ids) and (np.diff(ids) < 0).any():
        raise InputError(
            f"the feature rows have no names, and the node ids ({ids.min()} to {ids.max()}) are not the row "
            f"numbers 0 to {n - 1}; give the features as a table with the id in its first column"
        )
    return _owning(graph, matrix, "feature rows follow the nodes in order of id", copy)


def _gathered(matrix: Any, rows: np.ndarray) -> Any:
    """`matrix[rows]`, with zeros for -1."""
    if sp.issparse(matrix):
        found = as_csr(matrix, "the features")[rows[rows >= 0]]
        indptr = found.indptr[np.r_[0, np.cumsum(rows >= 0)]]
        return sp.csr_array((found.data, found.indices, indptr), shape=(len(rows), matrix.shape[1]))
    result, matrix = np.empty((len(rows), *matrix.shape[1:]), matrix.dtype), np.ascontiguousarray(matrix)
    run(lambda block: matrix.take(rows[block], 0, result[block], "clip"), even_blocks(len(rows), 1 << 13))
    result[rows < 0] = 0
    return result


def _with_isolated(graph: Graph, names: list[Any]) -> Graph:
    def grown(matrix: sp.csr_array) -> sp.csr_array:
        indptr = np.pad(matrix.indptr, (0, len(names)), "edge")
        return sp.csr_array((matrix.data, matrix.indices, indptr), shape=(len(indptr) - 1,) * 2)

    # The edges are shared and not copied, since they may be on disk.
    other = Graph.unchecked(grown(graph.adjacency), as_names([*graph.nodes.tolist(), *names]), graph.notes)
    other.relations = {name: grown(matrix) for name, matrix in (graph.relations or {}).items()} or None
    if graph.node_types is not None:
        other.node_types = np.append(graph.node_types, ["unknown"] * len(names))
    return other


def _owning(graph: Graph, matrix: Any, note: str, copy: bool = False) -> Graph:
    graph = graph.with_features(None)
    graph.features = checked_features(matrix, graph.nodes, copy)
    graph.notes += (note,) if note else ()
    return graph
