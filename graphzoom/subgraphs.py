"""Parts of a graph."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphzoom.graph import Graph


def subgraph(graph: Graph, rows: np.ndarray) -> Graph:
    """The nodes of `rows`, in that order, with their features, types and the edges between them."""
    part = Graph(
        graph.adjacency[rows][:, rows],
        None if graph.features is None else graph.features[rows],
        graph.nodes[rows],
        None if graph.node_types is None else graph.node_types[rows],
        {name: matrix[rows][:, rows] for name, matrix in (graph.relations or {}).items()},
    )
    part.feature_encoding = graph.feature_encoding
    return part


def largest_component(graph: Graph) -> np.ndarray:
    """The rows of the connected component with the most nodes."""
    components = connected_components(graph.weights, directed=False)[1]
    return np.flatnonzero(components == np.bincount(components).argmax())
