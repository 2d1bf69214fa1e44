"""Node vectors as the features of a head."""

import numpy as np

from graphzoom.classification.reuse import reused
from graphzoom.embedding import Embedding
from graphzoom.errors import InputError, warn
from graphzoom.extension.placement import Placer
from graphzoom.graph import Graph
from graphzoom.linalg.dense import all_finite
from graphzoom.subgraphs import subgraph


@reused
def with_vectors(graph: Graph, vectors: np.ndarray) -> Graph:
    """The graph with checked vectors after any features. Vectors alone are not copied."""
    if graph.features is not None:
        return graph.with_features(vectors, append=True)
    graph = graph.with_features(None)
    graph.features = vectors
    return graph


def joined_vectors(graph: Graph, vectors: Embedding) -> np.ndarray:
    """A vector for each node of the graph, by name."""
    if not isinstance(vectors, Embedding):
        raise InputError("vectors must be an Embedding; for a bare matrix, use graph.with_features")
    places = vectors.find(graph.nodes.tolist())
    rows = np.flatnonzero(places >= 0)
    if not len(rows):
        raise InputError(f"no node has a vector: the graph has names such as {str(graph.nodes[0])!r}")
    if not all_finite(vectors.vectors):
        raise InputError("the vectors have values that are NaN or infinite")
    if missing := graph.n_nodes - len(rows):
        example = str(graph.nodes[places.argmin()])
        warn(f"nodes without a vector are placed beside their neighbours: {missing:,}, such as {example!r}")
    return completed_vectors(graph, rows, vectors.vectors[places[rows]])


def completed_vectors(graph: Graph, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(n, e) vectors that are `known` on `rows`. The others are placed by their edges, or stay zero."""
    if len(rows) == graph.n_nodes and (np.diff(rows) > 0).all():
        return known
    vectors = np.zeros((graph.n_nodes, known.shape[1]), np.float32)
    vectors[rows] = known
    if len(rows) < graph.n_nodes:
        new = np.setdiff1d(np.arange(graph.n_nodes), rows)
        edges, placer = graph.weights[new], Placer(subgraph(graph.with_features(None), rows), known)
        vectors[new] = placer.place(edges[:, rows], edges[:, new], None)
    return vectors
