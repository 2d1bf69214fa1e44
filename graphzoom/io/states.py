"""The graphs, levels and vectors of saved models and hierarchies, as states for `stored`.

Every later release must read these, so a change of meaning takes a new `VERSION` and a stored sample in the
tests. Kernels do not check bounds, so all that is read is checked here.
"""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import InputError, check_integer, check_number
from graphzoom.graph import Graph, with_data
from graphzoom.io.atomic import FilePath
from graphzoom.io.stored import read_state

VERSION = 1  # of models and of hierarchies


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
    if state["feature_encoding"] is not None:
        # It loads pyarrow, which graphs without a node table do not need.
        from graphzoom.tables.encoding import FeatureEncoding

        graph.feature_encoding = FeatureEncoding.from_state(state["feature_encoding"])
        if graph.features is None or graph.features.shape[1] != graph.feature_encoding.width:
            raise ValueError("its features do not fit their encoding")
    graph.notes = tuple(map(str, state["notes"]))
    _restore_weights(graph, state)
    if "coarse" in state:
        coarse, shape = state["coarse"], (graph.n_nodes,)
        graph.level = check_integer("its level", coarse["level"], 1)
        graph.sizes = checked_array("sizes", coarse["sizes"], np.int64, shape, 1)
        graph.inner_weights = checked_array("inner weights", coarse["inner_weights"], np.float32, shape, 0)
    return graph


def edges_state(graph: Graph) -> dict[str, Any]:
    """`weights` is kept beside the adjacency, since after fusion a division would round it otherwise."""
    weights = None if graph.weights is graph.adjacency else graph.weights.data
    return {"adjacency": graph.adjacency, "unit": graph.unit, "weights": weights}


def with_edges(graph: Graph, state: Any) -> Graph:
    """Return `graph` with the edges of an `edges_state`."""
    other = Graph(state["adjacency"])
    if other.n_nodes != graph.n_nodes:
        raise ValueError("its fused graph has other nodes")
    _restore_weights(other, state)
    fused = graph.with_links(sp.csr_array(graph.weights.shape, dtype=np.float32))
    fused.adjacency, fused.weights = other.adjacency, other.weights
    return fused


def _restore_weights(graph: Graph, state: Any) -> None:
    graph.unit = check_number("its unit", state["unit"], 0, strict=True)
    if state["weights"] is not None:
        shape, least = (graph.adjacency.nnz,), np.finfo(np.float32).smallest_subnormal
        weights = checked_array("weights", state["weights"], np.float32, shape, least)
        graph.weights = with_data(graph.adjacency, weights)


def restored_vectors(state: Any) -> tuple[Graph, np.ndarray]:
    """The graph that a model was fitted on, and its vectors."""
    graph = restored_graph(state["graph"])
    shape = (graph.n_nodes, check_integer("the width of its vectors", np.shape(state["vectors"])[1], 1))
    return graph, checked_array("vectors", state["vectors"], np.float32, shape)


def load_vectors(path: FilePath) -> tuple[Graph, np.ndarray]:
    """Read only what new nodes need of a model. Its parts would load scikit-learn, and perhaps torch."""
    with read_state(path, "model", VERSION) as state:
        return restored_vectors(state)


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
