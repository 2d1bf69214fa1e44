"""Graphs from networkx and PyTorch Geometric. Neither is imported here."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.convert.relations import are_relations, part_edges
from graphzoom.errors import InputError
from graphzoom.graph import Graph
from graphzoom.tables import headings


def from_networkx(
    network: Any,
    weight: str | int,
    relation: str | int | None,
    names: Sequence[str] | None = None,
    notes: Sequence[str] = (),
) -> Graph:
    """Parallel edges add up, and an edge without the attribute weighs 1. `names` rename the nodes."""
    row_of = {node: row for row, node in enumerate(network)}
    nodes, edges = list(row_of) if names is None else names, list(network.edges(data=True))
    attributes = sorted({name for *_, data in edges for name in data}, key=str)
    for option, name in (("weight", weight != "weight" and weight), ("relation", relation)):
        if name and edges and name not in attributes:
            raise InputError(f"{option}: no edge has the attribute {name!r}")
    ends = tuple(np.array([row_of[edge[end]] for edge in edges], np.int64) for end in (0, 1))
    values = [data.get(weight, 1) if weight else 1 for *_, data in edges]
    matrix = _edges(ends, np.array(list(map(_number, values))), values, nodes)

    def kinds_under(name: object) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(
            np.array([str(data.get(name, "")) for *_, data in edges], object), return_inverse=True
        )

    at = headings.find([headings.key(str(name)) for name in attributes], headings.RELATION)
    if relation is None and at is not None and are_relations(kinds_under(attributes[at])[0]):
        relation = attributes[at]
    relations = part_edges(matrix, *kinds_under(relation), f"the attribute {relation!r}") if relation else {}  # type: ignore[arg-type]
    if not network.is_directed():
        matrix, relations = matrix + matrix.T, {name: part + part.T for name, part in relations.items()}

    reading = [*notes, f"weights from the attribute {weight!r}" if weight in attributes else "no weights"]
    reading += [f"relations from the attribute {relation!r}"] * bool(relation)
    if ignored := [repr(name) for name in attributes if name not in (weight, relation, "id")]:
        reading.append(f"edge attributes ignored: {', '.join(ignored[:8])}")
    columns = ([kind for _, kind in network.nodes(data=name)] for name in ("node_type", "bipartite"))
    types = next((kinds for kinds in columns if None not in kinds), None)
    return Graph(matrix, None, nodes, types, relations, notes=["; ".join(reading)])


def from_geometric(data: Any, weight: str | int | None, relation: str | int | None) -> Graph:
    """Return the graph of a `Data` or `HeteroData`, with `x` as features. `y` is not read."""
    if hasattr(data, "node_types"):
        return _from_hetero(data, weight, relation)
    n = data.num_nodes or 0
    matrix = _geometric_edges(data, weight, range(n))
    column = None if relation is False else _tensor(data, relation or "edge_type", bool(relation))
    relations = None
    if column is not None:
        if column.shape != matrix.data.shape:
            raise InputError(f"relation: {relation or 'edge_type'} must hold one value per edge")
        kinds, codes = np.unique(column, return_inverse=True)
        relations = part_edges(matrix, list(map(str, kinds)), codes, "the graph")
    return Graph(matrix, _tensor(data, "x"), None, _tensor(data, "node_type"), relations)


def _from_hetero(data: Any, weight: str | int | None, relation: str | int | None) -> Graph:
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
    store: Any, weight: str | int | None, nodes: Sequence[object], spans: Iterable[tuple[int, int]] = ()
) -> sp.coo_array:
    """`spans` are the first row and the number of nodes at each end; all nodes by default."""
    ends: Any = _tensor(store, "edge_index", required=True)
    if ends.ndim != 2 or len(ends) != 2 or ends.dtype.kind not in "iu":
        raise InputError(f"edge_index must hold integers in the shape (2, edges), not {ends.shape}")
    rows = []
    for end, (start, size) in zip(ends, spans or [(0, len(nodes))] * 2, strict=True):
        if (outside := (end < 0) | (end >= size)).any():
            raise InputError(f"edge_index names the node {end[outside][0]}, but there are {size:,} nodes")
        rows.append(end.astype(np.int64) + start)
    values = None if weight is False else _tensor(store, weight or "edge_weight", bool(weight))
    values = np.ones(ends.shape[1], np.float32) if values is None else values.ravel()
    if len(values) != ends.shape[1]:
        raise InputError(f"weight: {weight or 'edge_weight'} must hold one number per edge")
    return _edges(tuple(rows), values, values, nodes)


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


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _edges(
    ends: tuple[np.ndarray, ...], weights: np.ndarray, given: Any, nodes: Sequence[object]
) -> sp.coo_array:
    # Checked one by one, since a sum of parallel edges could hide a negative weight.
    if not (valid := (weights >= 0) & (weights < np.inf)).all():
        at = int(valid.argmin())
        first, second = (str(nodes[end[at]]) for end in ends)
        raise InputError(
            f"the edge from {first!r} to {second!r} has the weight {given[at]}; "
            "weights must be finite and not negative"
        )
    return sp.coo_array((weights, ends), shape=(len(nodes),) * 2)
