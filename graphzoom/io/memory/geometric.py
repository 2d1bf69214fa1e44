"""Graphs from PyTorch Geometric, which is not imported here."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import MOST_NODES, Graph
from graphzoom.errors import InputError, Question, check_integer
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
        column = column[:, 0] if column.shape[1:] == (1,) else column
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
            np.empty((n, 0)) if x is None else x if x.ndim == 2 else np.c_[x]
            for x, n in zip(blocks, sizes.values(), strict=True)
        )
        features = sp.block_diag(list(map(sp.csr_array, shaped)), "csr")
    types = np.repeat(list(sizes), list(sizes.values()))
    # An edge type runs one way by nature, so its direction is no news.
    return Graph(whole.maximum(whole.T), features, nodes, types, None if relation is False else relations)


def _geometric_edges(
    store: Any, weight: Column, nodes: Sequence[object], spans: Iterable[tuple[int, int]] = ()
) -> sp.coo_array:
    """`spans` are the first row and the number of nodes at each end; all nodes by default."""
    ends, own = _ends(store)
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
    if values is None and weight is None:
        values = _single_attribute(store) if own is None else own
    values = np.ones(ends.shape[1], np.float32) if values is None else values.ravel()
    if len(values) != ends.shape[1]:
        raise InputError(f"weight: {weight or 'edge_weight'} must hold one number per edge")
    return edge_matrix(tuple(rows), values, values, nodes)


def _ends(store: Any) -> tuple[Any, np.ndarray | None]:
    """The (2, edges) ends, and any weights that are held with them. `adj_t` is the transposed adjacency."""
    if "edge_index" in store or "adj_t" not in store:
        return _tensor(store, "edge_index", required=True), None
    matrix = sp.coo_array(_tensor(store, "adj_t"))
    return np.stack([matrix.col, matrix.row]), matrix.data


def _single_attribute(store: Any) -> np.ndarray | None:
    """An `edge_attr` of one number per edge is the weight, unless it may be a code."""
    values = _tensor(store, "edge_attr")
    if values is None or values.shape[1:] not in ((), (1,)):
        return None
    if values.dtype.kind != "f" or not (values > 0).all():
        readings: Any = [
            {"weight": "edge_attr"},
            {"relation": "edge_attr", "weight": False},
            {"weight": False},
        ]
        raise Question(
            "the PyG graph has one edge_attr per edge, which may be a weight or a code",
            {"which it is": readings},
        )
    return values


def _tensor(store: Any, name: str | int, required: bool = False) -> Any:
    if name not in store:
        if required:
            raise InputError(f"the PyG graph has no {name}")
        return None
    value = store[name]
    value = value.to_torch_sparse_coo_tensor() if hasattr(value, "to_torch_sparse_coo_tensor") else value
    if not hasattr(value, "detach"):
        return value if sp.issparse(value) else np.asarray(value)
    value = value.detach().cpu()
    value = value.float() if value.is_floating_point() and value.element_size() < 4 else value
    if "sparse" not in str(value.layout) or value.ndim != 2:
        return value.to_dense().numpy()
    value = value.to_sparse_coo().coalesce()
    return sp.coo_array((value.values().numpy(), tuple(value.indices().numpy())), shape=tuple(value.shape))
