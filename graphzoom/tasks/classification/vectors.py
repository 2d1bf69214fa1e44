"""Node vectors as the features of a head."""

import numpy as np

from graphzoom.data import Features, Graph
from graphzoom.errors import InputError, warn
from graphzoom.linalg import all_finite, join_columns
from graphzoom.model.embedding import Embedding
from graphzoom.model.extension.placement import Placer


def with_vectors(graph: Graph, vectors: np.ndarray) -> Graph:
    """The graph with checked vectors after any features. Vectors alone are not copied."""
    return graph.replace(
        features=Features(join_columns([vectors] if graph.features is None else [graph.features, vectors]))
    )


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
        edges, placer = graph.weights[new], Placer(graph.with_features(None).subgraph(rows), known)
        vectors[new] = placer.place(edges[:, rows], edges[:, new], None)
    return vectors
