"""Turns what users hold in memory into a `Graph`.

Graphs and matrices need neither pyarrow, pandas nor networkx, so those are imported only where they are used.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.memory.geometric import from_geometric
from graphzoom.io.memory.networks import from_networkx, is_networkx
from graphzoom.io.nodes.features import add_features, encoded_as, is_frame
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
    time: Column = None,
    bipartite: bool | None = None,
    columns: Mapping[str | int, str] | None = None,
    feature_encoding: "FeatureEncoding | None" = None,
    labels: "Labels | None" = None,
    directed: bool | str = "auto",
    missing: Any = None,
    node_column: Column = None,
    reading: Mapping[str, Any] | None = None,
) -> Graph:
    """Return `data` as a `Graph`.

    Parameters
    ----------
    data : a `Graph`, which is returned as it is; a sparse or square dense adjacency matrix or Laplacian; a
        networkx or PyG graph; or edges, as a pandas, polars or Arrow table, dict of columns, list of pairs
        or triples, or array; or a list or dict of several tables
    features : a matrix in row order, or a table, mapping or `Embedding` that is joined by node name. A list
        of tables is joined too, and a networkx graph gives the attributes of its nodes.
    source, target, weight : an edge table's columns, by name or by number from 1. For networkx and PyG,
        `weight` and `relation` name attributes. `weight=False` ignores weights.
    bipartite : whether the two columns of an edge table hold different kinds of node
    relation : the column that holds the kind of each edge. False ignores one with a usual name.
    time : an edge table's column of dates or numbers, kept as `graph.time_ranks`
    columns : for any columns of a node table, "number", "date", "category", "text" or "skip"
    feature_encoding : a model's encoding, to apply instead of learning one. A `Graph` whose features came
        from a table is encoded again if its own encoding differs.
    labels : the labels to be predicted. A column of a node table that repeats them is left out.
    directed : whether to keep the direction of the edges, as `graph.arcs`. "auto" does if the format or the
        headings say so, or if some pairs are mirrored and others are not.
    missing : values, such as "NULL", that stand for no node at the end of an edge. False means there are
        none.
    node_column : the column of a node table that names the nodes, or "row" if it has none
    reading : a model's `graph_.reading` or a head's `reading_`, which fills in the options that are not given
    """
    options = Options.checked(**locals())
    return converted(data, features, options, Rules(columns, feature_encoding, labels), reading)


def converted(
    data: Any, features: Any, options: Options, rules: Rules, reading: Mapping[str, Any] | None = None
) -> Graph:
    """`as_graph`, with its arguments grouped."""
    for what, value in (("graph", data), ("features", features)):
        if isinstance(value, str | bytes | os.PathLike):
            raise InputError(f"the {what} {value!r} looks like a path; read files with graphzoom.read_graph")
    named = is_frame(data) or isinstance(data, dict)
    weighed = {name: value for name, value in (reading or {}).items() if name in ("weight", "relation")}
    options = options.like(reading if named else weighed if is_networkx(data) else None, None)
    graph = _graph(data, options)
    graph = graph if options.directed is None else graph.with_direction(options.directed)
    if options.given and not isinstance(data, Graph):
        graph = graph.replace(reading=options.remembered(None))
    return encoded_as(
        graph if features is None else add_features(graph, features, options.for_nodes, rules), rules
    )


def _graph(data: Any, options: Options) -> Graph:
    weight, relation = options.weight, options.relation
    columns_chosen = (options.source, options.target, options.time, options.bipartite) != (None,) * 4
    if is_networkx(data) and not columns_chosen:
        return from_networkx(data).graph(options)
    if hasattr(type(data), "edge_stores") and not columns_chosen:
        return from_geometric(data, weight, relation)
    if isinstance(data, Graph) or sp.issparse(data):
        if columns_chosen or weight is not None or relation is not None:
            raise InputError(
                "source, target, weight, relation, time and bipartite apply to edge tables, not to matrices"
            )
        return data if isinstance(data, Graph) else Graph(data)
    if not columns_chosen and weight is None and not relation and _is_adjacency(data):
        return Graph(data, nodes=data.index if hasattr(data, "iloc") else None)
    from graphzoom.io.edges.building import edge_graph, whole
    from graphzoom.io.memory.edge_tables import edge_tables

    return edge_graph({title: whole(*parts) for title, parts in edge_tables(data, options).items()}, options)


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
