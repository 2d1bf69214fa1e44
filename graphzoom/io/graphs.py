"""Reads a graph from a file. A format is one function and one entry in `_READERS`."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from graphzoom.edges import Column, edges_to_graph
from graphzoom.errors import InputError, check_choice
from graphzoom.graph import Graph
from graphzoom.io.archive import get_matrix, get_names, open_arrays
from graphzoom.io.atomic import FilePath
from graphzoom.io.delimited import read_delimited
from graphzoom.io.features import add_features, read_features
from graphzoom.io.formats import format_of


class Options(NamedTuple):
    sep: str | None
    header: bool | None
    source: Column
    target: Column
    weight: Column
    bipartite: bool | None
    encoding: str


def read_graph(
    path: FilePath,
    features: Any = None,
    *,
    sep: str | None = None,
    header: bool | None = None,
    source: Column = None,
    target: Column = None,
    weight: Column = None,
    bipartite: bool | None = None,
    encoding: str = "utf-8",
    format: str | None = None,
) -> Graph:
    """Read an edge list or a .npz data set. `Graph.notes` says how the file was understood.

    Parameters
    ----------
    features : a file (text table, .npy or .npz), or anything that `as_graph` takes as features
    sep : one character, "tab" or "space"; found from the first lines by default
    header : whether the first row names the columns; found from its content by default
    source, target, weight : a column's name, or its number from 1. `weight=False` ignores weights.
    bipartite : whether the two columns hold different kinds of node
    encoding : of the text files
    format : "edgelist" or "npz"; follows the suffix by default
    """
    check_choice("format (--format)", format, (None, *_READERS, *_ALIASES))
    check_choice("header", header, (None, True, False))
    check_choice("bipartite", bipartite, (None, True, False))
    advice = ", or pass a networkx graph to as_graph. If it is a plain edge list, use --format edgelist"
    format = format or format_of(path, (*_READERS, *_ALIASES), advice)
    reader = _READERS[_ALIASES.get(format, format)]
    graph = reader(path, Options(sep, header, source, target, weight, bipartite, encoding))
    if isinstance(features, str | os.PathLike):
        return read_features(graph, features, encoding, reader is _read_edge_list)
    return graph if features is None else add_features(graph, features, reader is _read_edge_list)


def _read_edge_list(path: FilePath, options: Options) -> Graph:
    table = read_delimited(path, "edges", sep=options.sep, header=options.header, encoding=options.encoding)
    return edges_to_graph(table, options.source, options.target, options.weight, options.bipartite)


def _read_archive(path: FilePath, options: Options) -> Graph:
    with open_arrays(path) as arrays:
        for name in ("sep", "header", "source", "target", "weight", "bipartite"):
            if (value := getattr(options, name)) is not None and (name, value) != ("weight", False):
                raise InputError(f"{name} (--{name}) applies to edge lists, and this file holds a matrix")
        adjacency = get_matrix(arrays, "adj" if "format" not in arrays else "")
        if adjacency is None:
            raise InputError("it holds no graph: expected adj_data, adj_indices, adj_indptr and adj_shape")
        types, type_names = arrays.get("node_type"), get_names(arrays, "node_type_names")
        return Graph(
            adjacency != 0 if options.weight is False else adjacency,
            get_matrix(arrays, "attr"),
            get_names(arrays, "node_names"),
            types if types is None or type_names is None else type_names[types],
        )


_READERS: dict[str, Callable[[FilePath, Options], Graph]] = {
    "edgelist": _read_edge_list,
    "npz": _read_archive,
}
_ALIASES = {"delimited": "edgelist", "csv": "edgelist", "tsv": "edgelist"}
