"""The facts about a graph that are worth a look before embedding it."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from graphzoom.data.graph import Graph
from graphzoom.runtime import edge_blocks, is_uniform


def summarize(graph: Graph) -> dict[str, object]:
    """Return counts and spreads as plain values."""
    counts, weights = graph.neighbor_counts, graph.adjacency.data
    weights, sizes = weights[:1] if is_uniform(weights) else weights, np.bincount(components(graph))
    facts: dict[str, object] = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "arcs": None if graph.arcs is None else graph.arcs.nnz,
        "features": graph.n_features,
        "components": len(sizes),
        "largest_component": int(sizes.max()),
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


def components(graph: Graph) -> np.ndarray:
    """(n,) the number of each node's connected component.

    SciPy copies every weight into 64 bits, so it gets blocks of the edges between the components so far.
    """
    indptr, indices = graph.adjacency.indptr, graph.adjacency.indices
    count, labels = graph.n_nodes, np.arange(graph.n_nodes, dtype=np.int32)
    for rows in edge_blocks(indptr, max(1 << 20, 2 * graph.n_nodes)):
        first = np.repeat(labels[rows], np.diff(indptr[rows.start : rows.stop + 1]))
        second = labels[indices[indptr[rows.start] : indptr[rows.stop]]]
        apart = first != second
        links = sp.coo_array((apart[apart], (first[apart], second[apart])), shape=(count, count))
        count, merged = connected_components(links, directed=False)
        labels = merged[labels]
    return labels
