"""The facts about a graph that are worth a look before embedding it."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphzoom.graph import Graph


def summarize(graph: Graph) -> dict[str, object]:
    """Return counts and spreads as plain values."""
    counts, weights = graph.neighbor_counts, graph.adjacency.data
    # On a symmetric matrix the strong components are the components, and need no transposition.
    n_components, component = connected_components(graph.adjacency, connection="strong")
    facts: dict[str, object] = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "features": None if graph.features is None else graph.features.shape[1],
        "components": int(n_components),
        "largest_component": int(np.bincount(component).max()),
        "isolated_nodes": int(np.count_nonzero(counts == 0)),
        "neighbors": {"min": int(counts.min()), "mean": float(counts.mean()), "max": int(counts.max())},
        "weights": None,
    }
    if weights.size and not weights.min() == weights.max() == 1:
        facts["weights"] = {"min": float(weights.min()), "mean": graph.unit, "max": float(weights.max())}
    if graph.node_types is not None:
        names, sizes = np.unique(graph.node_types, return_counts=True)
        facts["node_types"] = dict(zip(names.tolist(), sizes.tolist(), strict=True))
    if graph.relations is not None:
        facts["relations"] = {name: matrix.nnz // 2 for name, matrix in graph.relations.items()}
    return facts
