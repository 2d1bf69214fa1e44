"""Graphs from PyTorch Geometric, which is not imported here."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import MOST_NODES, Graph
from graphzoom.errors import InputError, check_integer
from graphzoom.io.edges.relations import part_edges
from graphzoom.io.memory.networks import edge_matrix
from graphzoom.io.options import Column


def from_geometric(data: Any, weight: Column, relation: Column) -> Graph:
    """Return the graph of a `Data` or `HeteroData`, with `x` as features. `y` is not read."""
    if hasattr(data, "node_types"):
        return _from_hetero(data, weight, relation)
    n = check_integer("num_nodes", data.num_nodes or 0, 0, MOST_NODES)
    matrix = _geometric_edges(data, weight, range(n))
    column = None if relation is False else _tensor(data, relation or "edge_type", bool(relation))
    relations = None
    if column is not None:
        if column.shape != matrix.data.shape:
            raise InputError(f"relation: {relation or 'edge_type'} must hold one value per edge")
        kinds, codes = np.unique(column, return_inverse=True)
        relations = part_edges(matrix, list(map(str, kinds)), codes, "the graph")
    return Graph(matrix, _tensor(data, "x"), None, _tensor(data, "node_type"), relations)


def _from_hetero(data: Any, weight: Column, relation: Column) -> Graph:
    """Nodes are named like "paper:0". Each type has its own feature columns."""
    sizes = {kind: data[kind].num_nodes or 0 for kind in data.node_types}
    starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
    nodes = [f"{kind}:{at}" for kind, size in sizes.items() for at in range(size)]
    relations = {}
    for first, name, second in data.edge_types:
        spans = [(starts.get(kind, 0), sizes.get(kind, 0)) for kind in (first, second)]
        relations[f"{first}_{name}_{second}"] = _geometric_edges(
            data[first, name, second], weight, nodes, spans
        )
    whole = sum(relations.values(), sp.csr_array((len(nodes),) * 2))
    blocks = [_tensor(data[kind], "x") for kind in sizes]
    features = None
    if any(block is not None for block in blocks):
        shaped = (
            np.empty((n, 0)) if x is None else np.c_[x] for x, n in zip(blocks, sizes.values(), strict=True)
        )
        features = sp.block_diag(list(map(sp.csr_array, shaped)), "csr")
    types = np.repeat(list(sizes), list(sizes.values()))
    # An edge type runs one way by nature, so its direction is no news.
    return Graph(whole.maximum(whole.T), features, nodes, types, None if relation is False else relations)


def _geometric_edges(
    store: Any, weight: Column, nodes: Sequence[object], spans: Iterable[tuple[int, int]] = ()
) -> sp.coo_array:
    """`spans` are the first row and the number of nodes at each end; all nodes by default."""
    ends: Any = _tensor(store, "edge_index", required=True)
    if ends.ndim != 2 or len(ends) != 2 or ends.dtype.kind not in "iu":
        raise InputError(f"edge_index must hold integers in the shape (2, edges), not {ends.shape}")
    rows = []
    for end, (start, size) in zip(ends, spans or [(0, len(nodes))] * 2, strict=True):
        if len(end) and not 0 <= end.min() <= end.max() < size:
            raise InputError(
                f"edge_index names the node {end[(end < 0) | (end >= size)][0]}, but there are {size:,} nodes"
            )
        rows.append(end.astype(np.int32) + start)
    values = None if weight is False else _tensor(store, weight or "edge_weight", bool(weight))
    values = np.ones(ends.shape[1], np.float32) if values is None else values.ravel()
    if len(values) != ends.shape[1]:
        raise InputError(f"weight: {weight or 'edge_weight'} must hold one number per edge")
    return edge_matrix(tuple(rows), values, values, nodes)


def _tensor(store: Any, name: str | int, required: bool = False) -> np.ndarray | None:
    if name not in store:
        if required:
            raise InputError(f"the PyG graph has no {name}")
        return None
    value = store[name]
    if not hasattr(value, "detach"):
        return np.asarray(value)
    value = value.detach().cpu().to_dense()
    return (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
