"""Gives a graph the rows of a matrix as features: by name, or by place only where that is safe."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Features, Graph, Nodes, as_csr, as_names, checked_matrix, integer_ids
from graphzoom.errors import InputError, warn
from graphzoom.linalg import take_rows


def join_by_name(graph: Graph, names: np.ndarray, matrix: Any, all_nodes: bool = True) -> Graph:
    """Return the graph with features whose rows have these distinct names."""
    if matrix.shape[:1] != names.shape:
        raise InputError(f"the features: {len(names):,} names do not fit a matrix of shape {matrix.shape}")
    rows = graph.find(names)
    return place_rows(graph, rows, names[rows < 0], matrix, "the features", all_nodes=all_nodes)


def place_rows(
    graph: Graph,
    rows: np.ndarray,
    unlinked: np.ndarray,
    matrix: Any,
    origin: str,
    notes: Sequence[str] = (),
    losses: Sequence[str] = (),
    made_from: tuple = (),
    all_nodes: bool = True,
) -> Graph:
    """Give row i of `matrix` to the node `rows[i]`. Those of -1 become new nodes, named by `unlinked`.

    `notes` are for the record; `losses` are also warned of. `made_from` are the encoding and the table of
    `Features`. Without `all_nodes`, it is no loss that a node has no row.
    """
    if len(unlinked) == len(rows):
        example = f"has names such as {str(unlinked[0])!r}" if len(rows) else "is empty"
        raise InputError(
            f"no name in {origin} matches a node: it {example}, and the graph has {str(graph.nodes[0])!r}"
        )
    # Nodes that only the table knows follow in order of name, so that the order of its rows is irrelevant.
    order, n = np.argsort(np.fromiter(map(str, unlinked.tolist()), object)), graph.n_nodes + len(unlinked)
    source = np.full(graph.n_nodes + 1, -1)  # the spare place takes the rows of -1
    source[rows] = np.arange(len(rows))
    source = np.r_[source[:-1], np.flatnonzero(rows < 0)[order]]
    listed_only = matrix.shape[1:] == (0,)
    if n > len(rows) and not listed_only and all_nodes:
        example = str(graph.nodes[source.argmin()])
        losses = [*losses, f"nodes without features: {n - len(rows):,}, such as {example!r}"]
    for loss in losses:
        warn(f"{origin}: {loss}")
    notes = [
        "a list of nodes, without features" if listed_only else "features joined by name",
        *notes,
        *losses,
    ]
    if len(unlinked):
        notes.append(f"nodes without edges added: {len(unlinked):,}, such as {str(unlinked[order[0]])!r}")
        graph = _with_isolated(graph, unlinked[order].tolist())
    return _with_matrix(
        graph,
        None
        if listed_only
        else take_rows(as_csr(matrix, "the features") if sp.issparse(matrix) else matrix, source),
        "; ".join(notes),
        source=made_from,
    )


def join_by_place(graph: Graph, matrix: Any, from_edges: bool, copy: bool = True) -> Graph:
    """Return the graph with features that have no names. Without `copy`, it may keep the matrix itself.

    `from_edges` means that the nodes are in the order in which they turned up. If they are integers, the
    author of the matrix cannot have meant that order.
    """
    ids = integer_ids(graph.nodes) if from_edges else None
    if ids is None:
        return _with_matrix(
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
        return _with_matrix(
            graph,
            take_rows(as_csr(matrix, "the features") if sp.issparse(matrix) else matrix, np.r_[ids, unused]),
            note,
        )
    if n == len(ids) and (np.diff(ids) < 0).any():
        raise InputError(
            f"the feature rows have no names, and the node ids ({ids.min()} to {ids.max()}) are not the row "
            f"numbers 0 to {n - 1}; give the features as a table with the id in its first column"
        )
    return _with_matrix(graph, matrix, "feature rows follow the nodes in order of id", copy)


def _with_isolated(graph: Graph, names: list[Any]) -> Graph:
    def grown(matrix: sp.csr_array) -> sp.csr_array:
        # The edges are shared and not copied, since they may be on disk.
        indptr = np.pad(matrix.indptr, (0, len(names)), "edge")
        return sp.csr_array((matrix.data, matrix.indices, indptr), shape=(len(indptr) - 1,) * 2)

    types = None if graph.node_types is None else np.append(graph.node_types, ["unknown"] * len(names))
    nodes = Nodes(as_names([*graph.nodes.tolist(), *names]), types)
    return graph.replace(nodes=nodes, edges=graph.parts.edges.mapped(grown), features=None)


def _with_matrix(graph: Graph, matrix: Any, note: str, copy: bool = False, source: tuple = ()) -> Graph:
    features = None if matrix is None else Features(checked_matrix(matrix, graph.nodes, copy), *source)
    return graph.replace(features=features, notes=(*graph.notes, note) if note else graph.notes)
