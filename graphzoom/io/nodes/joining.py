"""Gives a graph the rows of a matrix as features: by name, or by place only where that is safe."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import scipy.sparse as sp

from graphzoom.data import (
    Features,
    Graph,
    Nodes,
    as_csr,
    as_names,
    as_objects,
    checked_matrix,
    integer_ids,
    plain_ids,
)
from graphzoom.errors import InputError, warn
from graphzoom.linalg import take_rows
from graphzoom.runtime import allocate, even_blocks, run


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
    source = np.full(graph.n_nodes + 1, -1)  # the spare place takes the rows of -1
    source[rows] = np.arange(len(rows))
    source = np.r_[source[:-1], np.flatnonzero(rows < 0)]
    listed_only = matrix.shape[1:] == (0,)
    lacking = source[: graph.n_nodes] < 0
    if graph.node_types is not None:  # a type may well have no table
        lacking &= np.isin(graph.node_types, np.unique(graph.node_types[~lacking]))
    if lacking.any() and not listed_only and all_nodes:
        example = str(graph.nodes[lacking.argmax()])
        losses = [*losses, f"nodes without features: {lacking.sum():,}, such as {example!r}"]
    for loss in losses:
        warn(f"{origin}: {loss}")
    notes = [
        "a list of nodes, without features" if listed_only else "features joined by name",
        *notes,
        *losses,
    ]
    if len(unlinked):
        notes.append(
            f"nodes without edges added: {len(unlinked):,}, such as {min(map(str, unlinked.tolist()))!r}"
        )
        graph, order = with_isolated(graph, unlinked, None)
        source = source[order]
    if listed_only:
        return _with_matrix(graph, None, "; ".join(notes))
    if sp.issparse(matrix):
        matrix = as_csr(matrix, "the features")
    return _with_matrix(graph, take_rows(matrix, source), "; ".join(notes), source=made_from)


def join_by_place(graph: Graph, matrix: Any, copy: bool = True) -> Graph:
    """Return the graph with features that have no names. Without `copy`, it may keep the matrix itself.

    If the nodes were collected from edges and have whole-number ids, the rows follow those in ascending
    order.
    """
    listed = graph.parts.nodes.listed
    if not listed or (ids := integer_ids(graph.nodes)) is None:
        note = "feature rows follow the nodes' order of first appearance" if listed else ""
        return _with_matrix(graph, matrix, note, copy)
    try:
        matrix = as_csr(matrix, "the features", copy) if sp.issparse(matrix) else np.atleast_1d(matrix)
    except ValueError as error:
        raise InputError(f"the features must be a matrix of numbers: {error}") from None
    note, first = "feature rows follow the nodes in order of id", ids.min()
    if first in (0, 1) and len(ids) < matrix.shape[0] == ids.max() - first + 1:
        unused = np.setdiff1d(np.arange(first, ids.max() + 1), ids)
        graph = with_isolated(graph, unused, None)[0]
        note += f"; nodes with features but no edges: {len(unused):,}"
        ids = cast(np.ndarray, integer_ids(graph.nodes))
    if len(ids) == matrix.shape[0] and (np.diff(ids) < 0).any():  # as in a graph that release 0.3 stored
        matrix, copy = take_rows(matrix, np.argsort(np.argsort(ids))), False
    return _with_matrix(graph, matrix, note, copy)


def known_names(graph: Graph) -> np.ndarray:
    """The names by which a table may refer to the nodes: their own, and their plain ids."""
    if graph.node_types is None or not graph.parts.nodes.prefixed:
        return graph.nodes
    return as_objects(
        list(dict.fromkeys([*graph.nodes.tolist(), *plain_ids(graph.nodes, graph.node_types).tolist()]))
    )


def with_isolated(graph: Graph, names: np.ndarray, types: np.ndarray | None) -> tuple[Graph, np.ndarray]:
    """Return the graph with more nodes, and each of its rows' place among the old and then the new ones.

    They follow in order of name, so that the order of a table's rows is irrelevant. Among whole-number ids
    in ascending order, they take their own places.
    """
    n, every = graph.n_nodes, as_names([*graph.nodes.tolist(), *names.tolist()])
    ids = integer_ids(every)
    if ids is not None and (np.diff(ids[:n]) > 0).all():
        order = np.argsort(ids)
    else:
        order = np.r_[np.arange(n), n + np.argsort(as_objects(list(map(str, names.tolist()))))]
    rows = np.flatnonzero(order < n)

    def grown(matrix: sp.csr_array) -> sp.csr_array:
        indices = matrix.indices  # shared and not copied if they stay, since they may be on disk
        if rows[-1] >= n:
            indices = allocate(matrix.nnz, indices.dtype, streamed=True)
            run(
                lambda at: np.copyto(indices[at], rows.take(matrix.indices[at])),
                even_blocks(matrix.nnz, 1 << 18),
            )
        indptr = matrix.indptr[np.r_[0, np.cumsum(order < n)]]
        return sp.csr_array((matrix.data, indices, indptr), shape=(len(order),) * 2)

    if graph.node_types is not None:
        types = np.append(graph.node_types, ["unknown"] * len(names) if types is None else types)[order]
    nodes = Nodes(every[order], types, listed=graph.parts.nodes.listed)
    return graph.replace(nodes=nodes, edges=graph.parts.edges.mapped(grown), features=None), order


def _with_matrix(graph: Graph, matrix: Any, note: str, copy: bool = False, source: tuple = ()) -> Graph:
    features = None if matrix is None else Features(checked_matrix(matrix, graph.nodes, copy), *source)
    return graph.replace(features=features, notes=(*graph.notes, note) if note else graph.notes)
