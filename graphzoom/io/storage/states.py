"""The graphs, levels and vectors of saved models and hierarchies, as states for `container`.

Kernels do not check bounds, so all that is read is checked here.
"""

import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Edges, Features, Graph, Nodes
from graphzoom.errors import InputError, check_integer, check_number
from graphzoom.io.storage.container import read_state
from graphzoom.linalg import with_data
from graphzoom.runtime import FilePath


class Fitted(NamedTuple):
    """A model's vectors, and how new nodes are placed beside them."""

    vectors: np.ndarray
    plain: bool = False  # as in the release that wrote format version 1


def is_saved(path: FilePath) -> bool:
    """Whether a file is a saved object of any kind, and not a graph. A pipe is left unread."""
    if not Path(path).is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return "graphzoom.npy" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def graph_state(graph: Graph) -> dict[str, Any]:
    encoding = graph.feature_encoding
    state = {
        **edges_state(graph),
        "nodes": graph.nodes,
        "node_types": graph.node_types,
        "relations": graph.relations,
        "reading": graph.parts.reading,
        "features": graph.features,
        "feature_encoding": None if encoding is None else encoding.to_state(),
        "notes": graph.notes,
    }
    if graph.level:
        state["coarse"] = {"level": graph.level, "sizes": graph.sizes, "inner_weights": graph.inner_weights}
    return state


def restored_graph(state: Any) -> Graph:
    graph = Graph(
        state["adjacency"], state["features"], state["nodes"], state["node_types"], state["relations"]
    )
    nodes, features, inner = graph.parts.nodes, graph.parts.features, None
    if (encoding := restored_encoding(state["feature_encoding"])) is not None:
        if features is None or features.width != encoding.width:
            raise ValueError("its features do not fit their encoding")
        features = Features(features.matrix, encoding)
    if "coarse" in state:
        coarse, shape = state["coarse"], (graph.n_nodes,)
        sizes = checked_array("sizes", coarse["sizes"], np.int64, shape, 1)
        nodes = Nodes(nodes.nodes, nodes.types, sizes, check_integer("its level", coarse["level"], 1))
        inner = checked_array("inner weights", coarse["inner_weights"], np.float32, shape, 0)
    edges = _restored_edges(
        graph.adjacency, graph.relations, _restored_arcs(graph, state["arcs"]), inner, state
    )
    reading = state["reading"] and dict(state["reading"])
    return Graph(edges, features, nodes, notes=map(str, state["notes"])).replace(reading=reading)


def _restored_arcs(graph: Graph, stored: Any) -> sp.csr_array | None:
    if stored is None:
        return None
    other = Graph(stored)
    if other.adjacency.shape != graph.adjacency.shape or (other.adjacency != graph.adjacency).nnz:
        raise ValueError("its arcs do not fit its edges")
    return other.adjacency if other.arcs is None else other.arcs


def restored_encoding(state: Any) -> Any:
    """The `FeatureEncoding` of a state, or None for None."""
    if state is None:
        return None
    from graphzoom.data.tables.encoding import FeatureEncoding  # it loads pyarrow

    return FeatureEncoding.from_state(state)


def edges_state(graph: Graph) -> dict[str, Any]:
    """`weights` is kept beside the adjacency, since after fusion a division would round it otherwise."""
    weights = None if graph.weights is graph.adjacency else graph.weights.data
    return {
        "adjacency": graph.adjacency,
        "arcs": graph.arcs,
        "times": None if graph.time_ranks is None else graph.time_ranks.data.astype(np.int32, copy=False),
        "recurring": graph.parts.edges.recurring,
        "unit": graph.unit,
        "weights": weights,
    }


def with_edges(graph: Graph, state: Any) -> Graph:
    """Return `graph` with the edges of an `edges_state`."""
    other = Graph(state["adjacency"])
    if other.n_nodes != graph.n_nodes:
        raise ValueError("its fused graph has other nodes")
    arcs = _restored_arcs(other, state.get("arcs"))
    return graph.replace(
        edges=_restored_edges(other.adjacency, graph.relations, arcs, graph.inner_weights, state)
    )


def _restored_edges(
    adjacency: sp.csr_array, relations: Any, arcs: Any, inner: np.ndarray | None, state: Any
) -> Edges:
    unit, weights = check_number("its unit", state["unit"], 0, strict=True), None
    if state["weights"] is not None:
        shape, least = (adjacency.nnz,), np.finfo(np.float32).smallest_subnormal
        weights = with_data(adjacency, checked_array("weights", state["weights"], np.float32, shape, least))
    dated, times = adjacency if arcs is None else arcs, state.get("times")
    if times is not None:
        times = with_data(dated, checked_array("times", times, np.int32, (dated.nnz,), 0))
    recurring = bool(state.get("recurring"))
    return Edges(
        adjacency, relations, arcs, times, recurring, unit=unit, weights=weights, inner_weights=inner
    )


def restored_vectors(state: Any) -> tuple[Graph, Fitted]:
    """The graph that a model was fitted on, and its vectors."""
    graph = restored_graph(state["graph"])
    shape = (graph.n_nodes, check_integer("the width of its vectors", np.shape(state["vectors"])[1], 1))
    vectors = checked_array("vectors", state["vectors"], np.float32, shape)
    return graph, Fitted(vectors, bool(state["plain_placement"]))


def load_vectors(path: FilePath) -> tuple[Graph, Fitted]:
    """Read only what new nodes need of a model. Its parts would load scikit-learn, and perhaps torch."""
    with read_state(path, "model") as state:
        graph, fitted = restored_vectors(state)
    # A few new arcs need not show that they are directed.
    reading = graph.parts.reading if graph.arcs is None else (graph.parts.reading or {}) | {"directed": True}
    return graph.replace(reading=reading), fitted


def restored_levels(n: int, state: Any) -> tuple[list[np.ndarray], list[float]]:
    """The assignments and the seconds of a hierarchy on `n` nodes."""
    assignments = []
    for stored in state["assignments"]:
        clusters = checked_array("clusters", stored, np.int32, (n,), 0)
        if clusters.max() >= n or not np.bincount(clusters).all():
            raise ValueError("its clusters are not numbered in a row")
        assignments.append(clusters)
        n = int(clusters.max()) + 1
    seconds = checked_array(
        "timings", np.array(state["seconds"], float), np.float64, (len(assignments) + 1,), 0
    )
    return assignments, seconds.tolist()


def checked_array(
    what: str, array: Any, dtype: type, shape: tuple[int, ...], low: Any = -np.inf
) -> np.ndarray:
    """Return a stored array in this type, if it has this shape and finite values from `low`."""
    if not isinstance(array, np.ndarray) or array.shape != shape:
        raise InputError(f"it is damaged: its {what} do not have the shape {shape}")
    array = np.ascontiguousarray(array.astype(dtype, casting="same_kind", copy=False))
    if not (np.isfinite(array) & (array >= low)).all():
        raise InputError(f"it is damaged: its {what} are out of range")
    return array
