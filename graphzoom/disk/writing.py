"""Writes the parts of a graph into a draft, in the form that `DiskGraph` reads."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import InputError
from graphzoom.graph import Graph, is_uniform, mean_weight, relative_weights
from graphzoom.io.folder import Column, Draft, Entry
from graphzoom.names import pack
from graphzoom.parallel import edge_blocks, even_blocks
from graphzoom.workspace import check_disk

_MOST_NARROW = 2**31 - 1  # entries that 32-bit offsets can count
_STEP = 1 << 18


class Rows(NamedTuple):
    """Consecutive rows of a CSR matrix."""

    counts: np.ndarray
    indices: np.ndarray
    data: np.ndarray


def rows_of(matrix: sp.csr_array) -> Iterator[Rows]:
    for block in edge_blocks(matrix.indptr, _STEP):
        cuts = matrix.indptr[block.start : block.stop + 1]
        yield Rows(np.diff(cuts), matrix.indices[cuts[0] : cuts[-1]], matrix.data[cuts[0] : cuts[-1]])


def write_matrix(
    draft: Draft, name: str, blocks: Iterable[Rows], width: int, dtype: Any, fold: bool = True
) -> Entry:
    """Write a CSR matrix. With `fold`, equal values take no room."""
    indices = Column(draft.path / f"{name}.indices.bin", np.int32 if width < 2**31 else np.int64)
    data = Column(draft.path / f"{name}.data.bin", dtype, fold)
    offsets = [np.zeros(1, np.int64)]
    for rows in blocks:
        offsets.append(indices.count + np.cumsum(rows.counts, dtype=np.int64))
        indices.append(rows.indices)
        data.append(rows.data)
    # SciPy would copy the indices into memory unless they have the type of the offsets.
    if indices.count > _MOST_NARROW and indices.dtype.itemsize == 4:
        indices.widen()
    indptr = draft.write(f"{name}.indptr", offsets, indices.dtype)
    shape = [indptr["shape"][0] - 1, width]
    return {"shape": shape, "indptr": indptr, "indices": indices.entry(), "data": data.entry()}


def write_graph(draft: Draft, graph: Graph, from_edges: bool = True) -> None:
    """Write all of a graph that is in memory."""
    if graph.level:
        raise InputError("a coarse level cannot be stored alone; save its hierarchy instead")
    n, relations = graph.n_nodes, graph.relations or {}
    matrices = [graph.adjacency, graph.features, *relations.values()]
    size = 24 * n + sum(_size(matrix) for matrix in matrices if matrix is not None)
    size += 4 * graph.adjacency.nnz * (graph.unit != 1)
    check_disk(draft.path.parents[1], size, f"storing {graph.n_edges:,} edges")
    write_edges(draft, rows_of(graph.adjacency), n, graph.adjacency.dtype, graph)
    draft.state["relations"] = {
        name: write_matrix(draft, "relations", rows_of(matrix), n, matrix.dtype)
        for name, matrix in relations.items()
    }
    write_nodes(draft, graph, from_edges)


def _size(matrix: Any) -> int:
    if isinstance(matrix, np.ndarray):
        return matrix.nbytes
    return matrix.indptr.nbytes + matrix.indices.nbytes + matrix.data.nbytes * (not is_uniform(matrix.data))


def write_edges(draft: Draft, blocks: Iterable[Rows], n: int, dtype: Any, like: Graph | None = None) -> int:
    """Write the adjacency and what follows from it, or what the graph `like` has. Return the edge count."""
    adjacency = write_matrix(draft, "adjacency", blocks, n, dtype)
    given, weights = draft.view(adjacency["data"]), None
    unit = mean_weight(given) if like is None else like.unit
    if unit != 1 or dtype != np.float32:
        values = given if like is None else like.weights.data
        parts = (values[block] for block in even_blocks(len(values), _STEP))
        relative = (relative_weights(part, unit) for part in parts) if like is None else parts
        weights = draft.write("weights", relative, np.float32, fold=True)
    indptr, data = draft.view(adjacency["indptr"]), draft.view(weights or adjacency["data"])
    if is_uniform(data) and data[0] == 1:
        degrees = np.diff(indptr)
    else:
        degrees = sp.csr_array((data, draft.view(adjacency["indices"]), indptr), shape=(n, n)).sum(axis=1)
    draft.state |= {"n_nodes": n, "unit": unit, "adjacency": adjacency, "weights": weights, "relations": None}
    draft.state["degrees"] = draft.write("degrees", [degrees], np.float32)
    return len(given) // 2


def write_nodes(draft: Draft, graph: Graph, from_edges: bool = True) -> None:
    """Write all that a graph knows about its nodes: names, types, features and where those came from."""
    features, encoding, types = graph.features, graph.feature_encoding, None
    if graph.node_types is not None:
        names, codes = np.unique(graph.node_types, return_inverse=True)
        types = {"names": names.tolist(), "codes": draft.write("types", [codes], np.int32)}
    if isinstance(features, np.ndarray):
        features = draft.write("features", [features], np.float32)
    elif features is not None:
        features = write_matrix(draft, "features", rows_of(features), features.shape[1], np.float32, False)
    draft.state |= {
        "nodes": _write_names(draft, graph.nodes),
        "node_types": types,
        "features": features,
        "feature_encoding": None if encoding is None else encoding.to_state(),
        "feature_table": None if graph.feature_table is None else _write_table(draft, graph.feature_table),
        "notes": graph.notes,
        "from_edges": from_edges,
    }


def _write_names(draft: Draft, nodes: np.ndarray) -> Entry | None:
    if nodes.dtype != object:
        return (
            None if np.array_equal(nodes, np.arange(len(nodes))) else draft.write("names", [nodes], np.int64)
        )
    text, offsets = Column(draft.path / "names.bin", np.uint8), [np.zeros(1, np.int64)]
    for block in even_blocks(len(nodes), 1 << 16):
        data, cuts = pack(nodes[block].tolist())
        offsets.append(text.count + cuts[1:])
        text.append(np.frombuffer(data, np.uint8))
    return {"text": text.entry(), "offsets": draft.write("names.offsets", offsets, np.int64)}


def _write_table(draft: Draft, table: Any) -> Entry:
    import pyarrow as pa

    cells, sink = pa.table(table.columns, list(map(str, range(len(table.columns))))), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, cells.schema) as writer:
        writer.write_table(cells)
    stream = draft.write("table", [np.frombuffer(sink.getvalue(), np.uint8)], np.uint8)
    return {
        "cells": stream,
        "header": table.header,
        "sep": table.sep,
        "categorical": sorted(table.categorical),
    }
