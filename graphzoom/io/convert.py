"""ForkSafeLock what users hold in memory into a `Graph`.

Graphs and matrices need neither pyarrow, pandas nor networkx, so those are imported only where they are used.
"""

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.memory.geometric import from_geometric
from graphzoom.io.memory.networks import from_networkx
from graphzoom.io.nodes.features import add_features, encoded_as
from graphzoom.io.options import Column, Options, Rules

if TYPE_CHECKING:
    from graphzoom.data import Labels
    from graphzoom.data.tables.encoding import FeatureEncoding


def as_graph(
    data: Any,
    features: Any = None,
    *,
    source: Column = None,
    target: Column = None,
    weight: Column = None,
    relation: Column = None,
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
    options = Options(source=source, target=target, weight=weight, relation=relation, bipartite=bipartite)
    return converted(data, features, options, Rules(columns, feature_encoding, labels))


def converted(data: Any, features: Any, options: Options, rules: Rules) -> Graph:
    """`as_graph`, with its arguments grouped."""
    weight, relation = options.weight, options.relation
    for what, value in (("graph", data), ("features", features)):
        if isinstance(value, str | bytes | os.PathLike):
            raise InputError(f"the {what} {value!r} looks like a path; read files with graphzoom.read_graph")
    columns_chosen = (options.source, options.target, options.bipartite) != (None, None, None)
    from_edges = False
    if "networkx" in sys.modules and isinstance(data, sys.modules["networkx"].Graph) and not columns_chosen:
        graph = from_networkx(data).graph("weight" if weight is None else weight, relation)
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
        from graphzoom.io.edges.listing import frame_graph
        from graphzoom.io.memory.edge_tables import edge_table

        graph, from_edges = frame_graph(edge_table(data), options), True
    return encoded_as(graph if features is None else add_features(graph, features, from_edges, rules), rules)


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
