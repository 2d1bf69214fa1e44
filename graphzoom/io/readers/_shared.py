"""What the readers of matrices and of networks have in common."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Labels, as_csr
from graphzoom.errors import InputError
from graphzoom.io.memory.networks import Network
from graphzoom.io.options import Options


def network_graph(network: Network, options: Options, note: str) -> Graph:
    """Return the graph of a file with attributes on its edges. Its names are text."""
    options.allow("weight", "relation")
    return network._replace(nodes=list(map(str, network.nodes))).graph(
        options.weight, options.relation, [note]
    )


def matrix_graph(matrix: Any, options: Options, note: str, features: Any = None) -> Graph:
    """Return the graph of an adjacency matrix, a Laplacian, or a matrix between two kinds of node."""
    options.allow("bipartite")
    matrix = as_csr(matrix, "the adjacency", copy=False)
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


def matrix_labels(nodes: Any, y: Any) -> Labels:
    """Return labels from a column of classes or an indicator matrix, which may have one class per row."""
    labels = Labels(nodes, y)
    if not labels.multilabel or labels.y.sum(axis=1).max(initial=0) > 1:
        return labels
    return Labels(nodes, np.where(labels.labelled, labels.y.argmax(axis=1), -1), labels.classes)
