"""Stores any graph that can be read or converted."""

import inspect
import os
from pathlib import Path
from typing import Any

import numpy as np

from graphzoom.convert import as_graph
from graphzoom.disk.edge_files import store_edge_file
from graphzoom.disk.sorting import scratch_beside
from graphzoom.disk.writing import rows_of, write_edges, write_matrix, write_nodes
from graphzoom.errors import InputError
from graphzoom.graph import Graph, is_uniform
from graphzoom.io.atomic import FilePath
from graphzoom.io.disk_graph import DiskGraph
from graphzoom.io.features import Rules
from graphzoom.io.folder import Draft, drafted
from graphzoom.io.formats import Options
from graphzoom.io.graphs import plan_reading, read_graph
from graphzoom.workspace import check_disk


def store_graph(graph: Any, folder: FilePath, /, features: Any = None, **options: Any) -> DiskGraph:
    """Write a graph as a folder of arrays that `read_graph` opens at once, and open it.

    Delimited text and Parquet are read in pieces, so memory grows with the nodes and features but not with
    the edges. The folder appears whole or not at all. It replaces nothing but an earlier stored graph.

    Parameters
    ----------
    graph : a path, or anything that `as_graph` takes
    features, options : those of `read_graph` for a path, and of `as_graph` otherwise
    """
    is_path = isinstance(graph, str | os.PathLike)
    given = inspect.signature(read_graph if is_path else as_graph).bind(graph, features, **options)
    origin = graph if is_path else getattr(graph, "folder", None)
    if origin is not None and Path(origin).resolve() == Path(folder).resolve():
        raise InputError(f"the output {folder} is also an input; choose another name")
    with drafted(folder) as draft, scratch_beside(draft.path):
        if not is_path:
            _store_whole(draft, as_graph(graph, features, **options), True)
        else:
            given.apply_defaults()
            values = given.arguments
            rules = Rules(*(values[name] for name in Rules._fields))
            reading = Options(*(values[name] for name in Options._fields))
            plan = plan_reading(graph, features, reading, values["format"], rules)
            if hasattr(plan.reader, "tables"):
                store_edge_file(draft, plan)
            else:
                _store_whole(draft, *plan.whole())
    return DiskGraph(folder)


def _store_whole(draft: Draft, graph: Graph, from_edges: bool) -> None:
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
