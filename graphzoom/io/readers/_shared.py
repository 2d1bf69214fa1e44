"""What readers of matrices and of networkx's formats have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from graphzoom.adjacency import as_csr
from graphzoom.convert.networks import from_networkx
from graphzoom.errors import InputError
from graphzoom.graph import Graph
from graphzoom.io.formats import Options
from graphzoom.tables import headings

if TYPE_CHECKING:
    from graphzoom.labels import Labels


def network_graph(network: Any, options: Options, note: str, names: Sequence[object] | None = None) -> Graph:
    """Return the graph of a file that networkx has parsed. Weights may have any usual name."""
    options.allow("weight", "relation")
    weight = options.weight
    if weight is None:
        attributes = sorted({name for *_, data in network.edges(data=True) for name in data}, key=str)
        at = headings.find([headings.key(str(name)) for name in attributes], headings.WEIGHT)
        weight = False if at is None else attributes[at]
    nodes = list(map(str, network if names is None else names))
    return from_networkx(network, weight, options.relation, nodes, [note])


def matrix_graph(matrix: Any, options: Options, note: str, features: Any = None) -> Graph:
    """Return the graph of an adjacency matrix, a Laplacian, or a matrix between two kinds of node."""
    options.allow("bipartite")
    matrix = as_csr(matrix, "the adjacency")
    if options.weight is False:
        matrix = matrix != 0
    n, m = matrix.shape
    if options.bipartite:
        types = ["row"] * n + ["column"] * m
        nodes = [f"{kind}:{at}" for kind, at in zip(types, np.r_[:n, :m], strict=True)]
        both = sp.block_array([[None, matrix], [matrix.T, None]])
        return Graph(
            both, features, nodes, types, notes=[f"{note}; nodes are named like 'row:0' and 'column:0'"]
        )
    if n != m:
        raise InputError(
            f"the matrix has {n:,} rows and {m:,} columns; if they are two kinds of node, use --bipartite "
            "(bipartite=True)"
        )
    return Graph(matrix, features, notes=[f"{note}; nodes are named by their row, from 0"])


def matrix_labels(nodes: Any, y: Any) -> "Labels":
    """Return labels from a column of classes or an indicator matrix, which may have one class per row."""
    from graphzoom.labels import Labels

    labels = Labels(nodes, y)
    if not labels.multilabel or labels.y.sum(axis=1).max(initial=0) > 1:
        return labels
    return Labels(nodes, np.where(labels.labelled, labels.y.argmax(axis=1), -1), labels.classes)
