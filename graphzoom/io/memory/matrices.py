"""Graphs from an adjacency matrix, or from a matrix between two types of node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Nodes, as_csr, as_objects, integer_ids, typed_names
from graphzoom.errors import InputError
from graphzoom.io.options import Options


def matrix_graph(
    matrix: Any,
    options: Options,
    note: str,
    features: Any = None,
    rows: Sequence[object] | None = None,
    columns: Sequence[object] | None = None,
) -> Graph:
    """Return the graph of a matrix or a Laplacian. Its `rows` and `columns` may have labels."""
    options.allow("bipartite")
    matrix = as_csr(matrix, "the adjacency", copy=False)
    if options.weight is False:
        matrix = matrix != 0
    n, m = matrix.shape
    if options.bipartite:
        types = np.array(["row"] * n + ["column"] * m)
        names = typed_names(as_objects(list(map(str, [*(rows or range(n)), *(columns or range(m))]))), types)
        both = sp.block_array([[None, matrix], [matrix.T, None]])
        return Graph(
            both,
            features,
            names,
            types,
            notes=[f"{note}; nodes are named like {names[0]!r} and {names[n]!r}"],
        )
    if n != m:
        raise InputError(
            f"the matrix has {n:,} rows and {m:,} columns; if they are two kinds of node, use --bipartite "
            "(bipartite=True)"
        )
    return Graph(
        matrix, features, rows, notes=[note if rows else f"{note}; nodes are named by their row, from 0"]
    )


def in_ascending_order(graph: Graph) -> Graph:
    """Return a graph whose nodes were listed in any order with whole-number ids in ascending order."""
    ids, nodes = integer_ids(graph.nodes), graph.parts.nodes
    if ids is not None and (np.diff(ids) < 0).any():
        graph = graph.subgraph(np.argsort(ids)).replace(notes=graph.notes)
        nodes = graph.parts.nodes
    return graph.replace(nodes=Nodes(nodes.nodes, nodes.types, listed=True))
