"""Stores any graph that can be read or converted."""

import inspect
import os
from pathlib import Path
from typing import Any

from graphzoom.convert import as_graph
from graphzoom.convert.options import Options, Rules
from graphzoom.disk.edge_files import store_edge_file
from graphzoom.disk.sorting import scratch_beside
from graphzoom.disk.writing import write_graph
from graphzoom.errors import InputError
from graphzoom.io.atomic import FilePath
from graphzoom.io.disk_graph import DiskGraph
from graphzoom.io.folder import drafted
from graphzoom.io.graphs import plan_reading, read_graph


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
            write_graph(draft, as_graph(graph, features, **options))
        else:
            given.apply_defaults()
            values = given.arguments
            rules = Rules(*(values[name] for name in Rules._fields))
            reading = Options(*(values[name] for name in Options._fields))
            plan = plan_reading(graph, features, reading, values["format"], rules)
            if hasattr(plan.reader, "tables"):
                store_edge_file(draft, plan)
            else:
                write_graph(draft, *plan.whole())
    return DiskGraph(folder)
