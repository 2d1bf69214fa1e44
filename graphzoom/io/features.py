"""Gives a graph its features: by name where they have names, and by row only where that is safe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.embedding import Embedding
from graphzoom.errors import InputError, warn
from graphzoom.graph import Graph
from graphzoom.io import headings
from graphzoom.io.archive import get_matrix, get_names, open_arrays
from graphzoom.io.atomic import FilePath
from graphzoom.io.delimited import read_delimited
from graphzoom.io.formats import format_of
from graphzoom.io.table import Table, integer_ids, memory_table
from graphzoom.names import as_names

_ANSWERS = {*headings.CLASS, *headings.SPLIT, "groundtruth", "trainmask", "valmask", "testmask"}


def read_features(graph: Graph, path: FilePath, encoding: str, from_edges: bool) -> Graph:
    """Return the graph with the features in a file."""
    if format_of(path, ("npy", "npz", "delimited")) == "delimited":
        return _add_table(graph, read_delimited(path, "numbers", encoding=encoding))
    with open_arrays(path) as arrays:
        matrices = (get_matrix(arrays, name) for name in ("", "attr", "vectors"))
        matrix = next((matrix for matrix in matrices if matrix is not None), None)
        if matrix is None:
            raise InputError("it holds no feature matrix")
        names = get_names(arrays, "node_names" if "node_names" in arrays else "nodes")
        if names is None:
            return _add_rows(graph, matrix, from_edges)
        return _add_named(graph, as_names(names), matrix, Path(path).name)


def add_features(graph: Graph, features: Any, from_edges: bool) -> Graph:
    """Return the graph with features held in memory. `from_edges`: the user did not choose the node order."""
    if isinstance(features, Embedding):
        return _add_named(graph, features.nodes, features.vectors, "the features")
    if hasattr(features, "iloc") and features.ndim == 2:
        # Like the nameless first column of a file, default row numbers give way to a column of node names.
        index = "" if type(features.index).__name__ == "RangeIndex" and not features.index.name else "node"
        columns = [features.index.to_numpy(), *(column for _, column in features.items())]
        return _add_table(graph, memory_table("the feature table", [index, *features.columns], columns))
    if (isinstance(features, Mapping) and not sp.issparse(features)) or hasattr(features, "iloc"):
        names, rows = as_names(features.keys()), [row for _, row in features.items()]
        for name, row in zip(names, rows, strict=True):
            if np.shape(row) != np.shape(rows[0]):
                raise InputError(f"the features of {str(name)!r} and {str(names[0])!r} differ in length")
        return _add_named(graph, names, np.array(rows), "the features")
    return _add_rows(graph, features, from_edges)


def _add_table(graph: Graph, table: Table) -> Graph:
    if not len(table):
        raise InputError(f"{table.origin} has no rows")
    answers = _ANSWERS if "x" in table.keys else {*_ANSWERS, "y"}
    left_out = [column for column in table.value_columns if table.keys and table.keys[column] in answers]
    columns = [column for column in table.value_columns if column not in left_out]
    if not columns:
        raise InputError(f"{table.origin} has no feature columns beside the node names")
    names = table.distinct_names(table.node_column)
    matrix = table.numbers(
        columns, np.float32, lambda row: "features must be plain numbers, so correct it or remove the column"
    )
    if (infinite := np.isinf(matrix)).any():
        row, column = divmod(int(infinite.argmax()), len(columns))
        cell = f"column {table.title(columns[column])} of node {str(names[row])!r}"
        raise table.error(row, f"the feature in {cell} is not a finite 32-bit number")
    losses = []
    if left_out:
        losses.append(f"columns left out as labels (rename them to keep them): {table.titles(left_out)}")
    if (empty := np.isnan(matrix)).any():
        for column in np.flatnonzero(empty.any(axis=0)).tolist():
            # Sorting makes the sum independent of the order of the rows.
            known = np.sort(matrix[~empty[:, column], column])
            matrix[empty[:, column], column] = known.mean(dtype=np.float64) if len(known) else 0
        losses.append(f"empty cells imputed with their column's mean: {np.count_nonzero(empty):,}")
    return _add_named(graph, names, matrix, table.origin, table.notes, losses)


def _add_named(
    graph: Graph,
    names: np.ndarray,
    matrix: Any,
    origin: str,
    notes: Sequence[str] = (),
    losses: Sequence[str] = (),
) -> Graph:
    """Join rows to nodes by name. `notes` are for the record; `losses` are also warned of."""
    if matrix.shape[:1] != names.shape:
        raise InputError(f"{origin}: {len(names):,} names do not fit a matrix of shape {matrix.shape}")
    rows = graph.find(names.tolist())
    if not (rows >= 0).any():
        example = f"has names such as {str(names[0])!r}" if len(names) else "is empty"
        raise InputError(
            f"no name in {origin} matches a node: it {example}, and the graph has {str(graph.nodes[0])!r}"
        )
    # Nodes that only the table knows follow in order of name, so that the order of its rows is irrelevant.
    new = np.flatnonzero(rows < 0)
    new = new[np.argsort(names[new].astype(str))]
    rows[new] = graph.n_nodes + np.arange(len(new))
    n = graph.n_nodes + len(new)
    if sp.issparse(matrix):
        entries = sp.coo_array(matrix)
        placed = sp.coo_array((entries.data, (rows[entries.row], entries.col)), shape=(n, matrix.shape[1]))
    else:
        placed = np.zeros((n, *matrix.shape[1:]), matrix.dtype)
        placed[rows] = matrix
    if n > len(rows):
        example = str(graph.nodes[np.setdiff1d(np.arange(n), rows)[0]])
        losses = [*losses, f"nodes without features: {n - len(rows):,}, such as {example!r}"]
    for loss in losses:
        warn(f"{origin}: {loss}")
    notes = ["features joined by name", *notes, *losses]
    if len(new):
        notes.append(f"nodes with features but no edges: {len(new):,}, such as {str(names[new[0]])!r}")
        graph = _with_isolated(graph, names[new].tolist())
    return _noted(graph.with_features(placed), "; ".join(notes))


def _add_rows(graph: Graph, matrix: Any, from_edges: bool) -> Graph:
    """Join a matrix without names. Its author cannot have meant the order in which integer ids turned up."""
    ids = integer_ids(graph.nodes) if from_edges else None
    if ids is None:
        graph = graph.with_features(matrix)
        return (
            _noted(graph, "feature rows follow the nodes' order of first appearance") if from_edges else graph
        )
    try:
        matrix = sp.csr_array(matrix) if sp.issparse(matrix) else np.atleast_1d(matrix)
    except ValueError as error:
        raise InputError(f"the features must be a matrix of numbers: {error}") from None
    n = matrix.shape[0]
    if ids.min() == 0 and ids.max() == n - 1:
        note = "row i of the features belongs to node i"
        if len(unused := np.setdiff1d(np.arange(n), ids)):
            graph = _with_isolated(graph, unused.tolist())
            note += f"; nodes with features but no edges: {len(unused):,}"
        return _noted(graph.with_features(matrix[np.r_[ids, unused]]), note)
    if n == len(ids) and (np.diff(ids) < 0).any():
        raise InputError(
            f"the feature rows have no names, and the node ids ({ids.min()} to {ids.max()}) are not the row "
            f"numbers 0 to {n - 1}; give the features as a table with the id in its first column"
        )
    return _noted(graph.with_features(matrix), "feature rows follow the nodes in order of id")


def _with_isolated(graph: Graph, names: list[Any]) -> Graph:
    adjacency = graph.adjacency.copy()
    adjacency.resize((graph.n_nodes + len(names),) * 2)
    types = None if graph.node_types is None else [*graph.node_types, *["unknown"] * len(names)]
    return Graph(adjacency, None, [*graph.nodes.tolist(), *names], types, notes=graph.notes)


def _noted(copy: Graph, note: str) -> Graph:
    copy.notes += (note,)
    return copy
