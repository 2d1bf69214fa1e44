"""Writes a graph into a draft folder, in the form that `opening` reads."""

from typing import Any

import numpy as np

from graphzoom.data import Graph, pack
from graphzoom.errors import InputError
from graphzoom.io.storage.folder import Draft, Entry
from graphzoom.linalg import Matrix


def write_graph(draft: Draft, graph: Graph) -> None:
    """Write all of a graph."""
    if graph.level:
        raise InputError("a coarse level cannot be stored alone; save its hierarchy instead")
    adjacency, weights, features, types = graph.adjacency, graph.weights, graph.parts.features, None
    if graph.node_types is not None:
        names, codes = np.unique(graph.node_types, return_inverse=True)
        types = {"names": names.tolist(), "codes": draft.write("types", codes, np.int32)}
    draft.state |= {
        "n_nodes": graph.n_nodes,
        "nodes": _write_names(draft, graph.nodes),
        "node_types": types,
        "from_edges": graph.parts.nodes.listed,
        "unit": graph.unit,
        "adjacency": _write_matrix(draft, "adjacency", adjacency),
        "weights": None if weights is adjacency else draft.write("weights", weights.data, fold=True),
        "arcs": None if graph.arcs is None else _write_matrix(draft, "arcs", graph.arcs),
        "times": None if graph.time_ranks is None else draft.write("times", graph.time_ranks.data, np.int32),
        "recurring": graph.parts.edges.recurring,
        "reading": graph.parts.reading,
        "degrees": draft.write("degrees", graph.degrees, np.float32),
        "relations": {
            name: _write_matrix(draft, "relations", each) for name, each in (graph.relations or {}).items()
        },
        "features": features and _write_matrix(draft, "features", features.matrix, fold=False),
        "feature_encoding": graph.feature_encoding and graph.feature_encoding.to_state(),
        "feature_table": features and _write_table(draft, features.table),
        "notes": graph.notes,
    }


def _write_matrix(draft: Draft, name: str, matrix: Matrix, fold: bool = True) -> Entry:
    if isinstance(matrix, np.ndarray):
        return draft.write(name, matrix)
    parts = {part: draft.write(f"{name}.{part}", getattr(matrix, part)) for part in ("indptr", "indices")}
    return parts | {"shape": list(matrix.shape), "data": draft.write(f"{name}.data", matrix.data, fold=fold)}


def _write_names(draft: Draft, nodes: np.ndarray) -> Entry | None:
    if nodes.dtype != object:
        return None if np.array_equal(nodes, np.arange(len(nodes))) else draft.write("names", nodes, np.int64)
    text, offsets = pack(nodes.tolist())
    return {
        "text": draft.write("names", np.frombuffer(text, np.uint8)),
        "offsets": draft.write("names.offsets", offsets),
    }


def _write_table(draft: Draft, table: Any) -> Entry | None:
    if table is None:
        return None
    import pyarrow as pa

    cells, sink = pa.table(table.columns, list(map(str, range(len(table.columns))))), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, cells.schema) as writer:
        writer.write_table(cells)
    stream = draft.write("table", np.frombuffer(sink.getvalue(), np.uint8))
    return {
        "cells": stream,
        "header": table.header,
        "sep": table.sep,
        "categorical": sorted(table.categorical),
    }
