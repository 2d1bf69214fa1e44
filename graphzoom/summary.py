"""The facts about a graph that are worth a look before embedding it."""

import numpy as np

from graphzoom.graph import Graph, is_uniform
from graphzoom.jit import kernel
from graphzoom.parallel import edge_blocks


def summarize(graph: Graph) -> dict[str, object]:
    """Return counts and spreads as plain values."""
    counts, weights = graph.neighbor_counts, graph.adjacency.data
    weights, sizes = weights[:1] if is_uniform(weights) else weights, _component_sizes(graph)
    facts: dict[str, object] = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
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


def _component_sizes(graph: Graph) -> np.ndarray:
    """By union and find. SciPy's search would first copy every weight into 64 bits."""
    matrix, parents = graph.adjacency, np.full(graph.n_nodes, -1, np.int32)
    for block in edge_blocks(matrix.indptr, 1 << 22):
        _unite(block.start, block.stop, matrix.indptr, matrix.indices, parents)
    return -parents[parents < 0]


@kernel
def _unite(start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, parents: np.ndarray) -> None:
    """Join the ends of these rows' edges. A root's entry in `parents` is its size, negated."""
    for u in range(start, stop):
        for v in indices[indptr[u] : indptr[u + 1]]:
            if v > u:
                break
            large, small = _root(parents, u), _root(parents, np.int64(v))
            if large != small:
                if parents[large] > parents[small]:
                    large, small = small, large
                parents[large] += parents[small]
                parents[small] = large


@kernel
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] >= 0:
        node = parents[node]
    return node
