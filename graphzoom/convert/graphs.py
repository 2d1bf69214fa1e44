"""Turns what users hold in memory into a `Graph`.

Graphs and matrices need neither pyarrow, pandas nor networkx, so those are imported only where they are used.
"""

import os
import sys
from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from graphzoom.convert.networks import from_geometric, from_networkx
from graphzoom.errors import InputError
from graphzoom.graph import Graph
from graphzoom.names import Named

if TYPE_CHECKING:
    from graphzoom.labels import Labels
    from graphzoom.tables.encoding import FeatureEncoding
    from graphzoom.tables.table import Table


def as_graph(
    data: Any,
    features: Any = None,
    *,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = None,
    relation: str | int | None = None,
    bipartite: bool | None = None,
    columns: Mapping[str | int, str] | None = None,
    feature_encoding: "FeatureEncoding | None" = None,
    labels: "Labels | None" = None,
) -> Graph:
    """Return `data` as a `Graph`.

    Parameters
    ----------
    data : a `Graph`, which is returned as it is; a sparse or square dense adjacency matrix or Laplacian; a
        networkx or PyG graph; or edges, as a pandas, polars or Arrow table, dict of columns, list of pairs
        or triples, or array
    features : a matrix in row order, or a table, mapping or `Embedding` that is joined by node name
    source, target, weight : an edge table's columns, by name or by number from 1. For networkx and PyG,
        `weight` and `relation` name attributes. `weight=False` ignores weights.
    bipartite : whether the two columns of an edge table hold different kinds of node
    relation : the column that holds the kind of each edge. False ignores one with a usual name.
    columns : for any columns of a node table, "number", "date", "category", "text" or "skip"
    feature_encoding : a model's encoding, to apply instead of learning one. A `Graph` whose features came
        from a table is encoded again if its own encoding differs.
    labels : the labels to be predicted. A column of a node table that repeats them is left out.
    """
    for what, value in (("graph", data), ("features", features)):
        if isinstance(value, str | bytes | os.PathLike):
            raise InputError(f"the {what} {value!r} looks like a path; read files with graphzoom.read_graph")
    columns_chosen = (source, target, bipartite) != (None, None, None)
    from_edges = False
    if "networkx" in sys.modules and isinstance(data, sys.modules["networkx"].Graph) and not columns_chosen:
        graph = from_networkx(data, "weight" if weight is None else weight, relation)
    elif hasattr(type(data), "edge_stores") and not columns_chosen:
        graph = from_geometric(data, weight, relation)
    elif isinstance(data, Graph) or sp.issparse(data):
        if columns_chosen or weight is not None or relation is not None:
            raise InputError(
                "source, target, weight, relation and bipartite apply to edge tables, not to matrices"
            )
        graph = data if isinstance(data, Graph) else Graph(data)
    elif not columns_chosen and weight is None and not relation and _is_adjacency(data):
        graph = Graph(data, nodes=data.index if hasattr(data, "iloc") else None)
    else:
        from graphzoom.convert.edges import edges_to_graph

        graph, from_edges = (
            edges_to_graph(_edge_table(data), source, target, weight, bipartite, relation),
            True,
        )
    # A sparse dictionary-of-keys matrix is a mapping too.
    named = isinstance(features, Mapping | Named) or hasattr(features, "iloc") or is_frame(features)
    if features is not None and not from_edges and (sp.issparse(features) or not named):
        graph, features = graph.with_features(features), None
    if features is None and feature_encoding is None and not columns:
        return graph
    from graphzoom.io.features import Rules, add_features, encoded_as

    rules = Rules(columns, feature_encoding, labels)
    return encoded_as(graph if features is None else add_features(graph, features, from_edges, rules), rules)


def is_frame(data: Any) -> bool:
    """Whether this is a pandas DataFrame, or a table that Arrow can take, such as one of polars."""
    return data.ndim == 2 if hasattr(data, "iloc") else hasattr(data, "__arrow_c_stream__")


def _is_adjacency(data: Any) -> bool:
    """Whether dense data is an adjacency matrix and not a list of edges."""
    if hasattr(data, "iloc"):
        labelled = data.ndim == 2 and len(data) > 0 and data.index.equals(data.columns)
        return labelled and (len(data) > 3 or data.index.dtype.kind not in "iu")
    nested = isinstance(data, list) and all(isinstance(row, list) and len(row) == len(data) for row in data)
    if not (nested or isinstance(data, np.ndarray)):
        return False
    matrix = np.asarray(data)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        return False
    # Two pairs or three triples are square too. As edges, these patterns would be loops and zero weights.
    if len(matrix) not in (2, 3) or not matrix.diagonal().any() or np.isin(matrix, (0, 1)).all():
        return True
    if len(matrix) == 3 and np.array_equal(matrix, matrix.T):
        return True
    if nested:
        return False
    raise InputError(
        f"an array of shape {matrix.shape} may be an adjacency matrix or a list of edges; "
        "call Graph(array) for a matrix, or as_graph(array, source=1, target=2) for edges"
    )


def _edge_table(data: Any) -> "Table":
    from graphzoom.tables.frames import edge_frame
    from graphzoom.tables.table import memory_table

    origin = "the edge table"
    if is_frame(data):
        return edge_frame(origin, data)
    # networkx's view of the edges is a mapping as well as a set of pairs.
    if isinstance(data, Mapping) and not isinstance(data, Set):
        table = memory_table(origin, list(data), list(data.values()))
        # An adjacency dictionary has the same form, but its keys are nodes.
        cells = [str(cell) for column in table.columns for cell in column[:1].to_pylist()]
        if cells and set(cells) <= set(map(str, data)):
            raise InputError("a dict must hold columns; for lists of neighbours, pass networkx.Graph(data)")
        return table
    if isinstance(data, np.ndarray):
        if data.ndim != 2 or data.shape[1] not in (2, 3):
            raise InputError(
                f"an array must be a square matrix or have a row per edge, shape (m, 2) or (m, 3), "
                f"but its shape is {data.shape}"
            )
        return memory_table(origin, None, list(np.asarray(data).T))
    if not isinstance(data, Iterable) or hasattr(data, "adj") or hasattr(data, "edge_stores"):
        raise InputError(f"cannot make a graph of a {type(data).__name__} with these arguments")
    rows = list(data)
    for at, row in enumerate(rows):
        if (
            not isinstance(row, tuple | list | np.ndarray)
            or len(row) not in (2, 3)
            or len(row) != len(rows[0])
        ):
            raise InputError(f"edges must be all pairs or all triples, but row {at} is {row!r:.60}")
    return memory_table(origin, None, list(zip(*rows, strict=True)))
